import type { Diagnostic } from "../../../model/diagnostic.ts";
import { placeOf, type Subject } from "../subject.ts";

/** A line that only runs a well-known check, with another command below it. */
const UNHEEDED =
  /^(?:npm|npx|pnpm|yarn|bun|make|cargo|go|pytest|ruff|mypy|tsc|eslint|test|\[)(?: (?:[^\n"'|&;\\]|&& (?=\S)|"[^"\n]*"|'[^'\n]*')*)?\n(?=(?:[ \t]*(?:#.*)?\n)*(?!(?:fi|else|elif|done|esac)\b)[\w.[])/m;
const HEEDS = /\bset +(?:-\w*e|-o errexit)|\$\?|<</;
/** The pattern backtracks over a line. */
const MAX_LENGTH = 10_000;

export function* maskedFailure({ fields }: Subject): Iterable<Diagnostic> {
  for (const field of fields) {
    // Of all commands, only a gate's has variables of its own here.
    if (!field.env || field.text.length > MAX_LENGTH || HEEDS.test(field.text)) continue;
    const offset = field.text.search(UNHEEDED);
    if (offset < 0) continue;
    const message = "the gate would pass even if this line failed: sh goes on, and only the last command counts";
    yield placeOf({ field, offset }).warning("masked-failure", message, "start the gate with `set -e`");
  }
}
