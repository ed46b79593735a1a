import { isTemplate } from "../../definition/expression/index.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { oneLine } from "../../model/text.ts";
import { globFault } from "../../plan/glob.ts";
import { withStandIns } from "../fields.ts";
import type { Subject } from "../subject.ts";

export function* badGlob({ fields }: Subject): Iterable<Diagnostic> {
  for (const { kind, text, place, faults } of fields) {
    if ((kind !== "glob" && kind !== "pattern") || faults.length > 0) continue;
    const fault = kind === "pattern" && isTemplate(text) ? "takes no expression; write it out" : faultOf(text);
    if (!fault) continue;
    const [cause, hint = "write it like src/**/*.ts, relative to the repository root"] = fault.split(/; (.*)/s);
    yield place.error("bad-glob", `the glob "${oneLine(text, 80)}" ${cause}`, hint);
  }
}

function faultOf(glob: string): string | undefined {
  const shape = withStandIns(glob);
  if (/^[^{]*, /.test(shape)) return "holds a comma and a space; write several globs as a list";
  return globFault(shape);
}
