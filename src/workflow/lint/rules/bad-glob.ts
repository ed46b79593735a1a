import type { Diagnostic } from "../../../model/diagnostic.ts";
import { oneLine } from "../../../model/text.ts";
import { isTemplate } from "../../definition/expression/index.ts";
import { globFault } from "../../graph/glob.ts";
import { withStandIns } from "../fields.ts";
import type { Subject } from "../subject.ts";

/** A comma before any braces, or a space after what ends a glob. */
const SEVERAL = /^[^{[(]*,|(?:\*\*|\/|\.[a-z]+) \S*[./]/;

export function* badGlob({ fields }: Subject): Iterable<Diagnostic> {
  for (const { kind, text, place, faults } of fields) {
    if ((kind !== "glob" && kind !== "pattern") || faults.length > 0) continue;
    const shape = withStandIns(text);
    const refusal = kind === "pattern" && isTemplate(text) ? "takes no expression; write it out" : globFault(shape);
    const fault = refusal ?? (SEVERAL.test(shape) && "looks like several, and is one; write several globs as a list");
    if (!fault) continue;
    const [cause, hint = "write it like src/**/*.ts, relative to the repository root"] = fault.split(/; (.*)/s);
    // A file may be called "Smith, John.md". A pattern or an extension before the comma shows that a list was meant.
    const severity = refusal || /^[^{[(]*(?:[*/]|\.\w+),/.test(shape) ? "error" : "warning";
    yield place[severity]("bad-glob", `the glob "${oneLine(text, 80)}" ${cause}`, hint);
  }
}
