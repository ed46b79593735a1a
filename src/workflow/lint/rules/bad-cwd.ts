import { posix } from "node:path";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import { oneLine } from "../../../model/text.ts";
import { withStandIns } from "../fields.ts";
import type { Subject } from "../subject.ts";

export function* badCwd({ fields }: Subject): Iterable<Diagnostic> {
  for (const { kind, text, place } of fields) {
    if (kind !== "folder" || !/^(\/|~(\/|$)|\.\.(\/|$))/.test(posix.normalize(withStandIns(text)))) continue;
    const message = `the folder "${oneLine(text, 80)}" is outside the repository`;
    yield place.error("bad-cwd", message, "write it relative to the repository root");
  }
}
