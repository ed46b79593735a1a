import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Subject } from "../subject.ts";

export function* emptyCommand({ fields }: Subject): Iterable<Diagnostic> {
  for (const { kind, text, place } of fields) {
    if (kind !== "shell" || /^[ \t]*[^#\s]/m.test(text)) continue;
    yield place.error("empty-command", "the command is empty, so it would always pass", "write one, or remove it");
  }
}
