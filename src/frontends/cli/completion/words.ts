import { HOLE } from "../../../workflow/shell/cursor.ts";
import { scanShell } from "../../../workflow/shell/scanner.ts";

/** The words of a command that is still being typed, unquoted and with nothing expanded. The last may be empty. */
export function typedWords(line: string): { words: string[]; openQuote: string } {
  // The hole stands for what will be typed next. The scanner refuses it until the right quote closes the line.
  for (const openQuote of ["", '"', "'"]) {
    const { places, commands } = scanShell(line.replace(/(?<!\\)\\$/, "") + HOLE + openQuote);
    const words = commands.at(-1)?.words.map(({ text }) => text) ?? [];
    if (places.every((place) => "quoting" in place) && words.at(-1)?.endsWith(HOLE))
      return { words: words.map((word) => word.replace(HOLE, "")), openQuote };
  }
  return { words: [], openQuote: "" };
}
