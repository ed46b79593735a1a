import type { Diagnostic } from "../../../model/diagnostic.ts";
import { placeOf, type Subject } from "../subject.ts";

/** What a word processor or a chat window does to a command, and the shell then takes at face value. */
const SLIPS: [RegExp, string, string][] = [
  [/(?<=^[^"'#\n]*[\s=])[“‘]/m, "smart quotes do not quote in a shell", "use straight quotes"],
  [/(?<=^[^"'#\n]* )[–—]\w/m, "this option starts with a long dash", "use - or --"],
  [/(?<=^[^"'#\n]*)\u00a0/m, "a non-breaking space does not separate words in a shell", "use a plain space"],
  [/\\[ \t]+\n/, "a space after the backslash stops the line from continuing", "remove the trailing space"],
];
const SUSPECT = /[“‘–—\u00a0]|\\[ \t]/;
/** Looking behind is quadratic in a line's length. */
const MAX_LENGTH = 10_000;

export function* pastedShell({ fields }: Subject): Iterable<Diagnostic> {
  for (const field of fields) {
    if (field.kind !== "shell" || field.text.length > MAX_LENGTH || !SUSPECT.test(field.text)) continue;
    for (const [pattern, message, hint] of SLIPS) {
      const offset = field.text.search(pattern);
      if (offset >= 0) yield placeOf({ field, offset }).warning("pasted-shell", message, hint);
    }
  }
}
