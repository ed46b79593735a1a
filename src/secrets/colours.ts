// `grep --color` and a test runner's diff colour part of a word. A terminal, and crew when it shows a log, join the
// parts again, so secrets are also looked for in the text without those codes.

// biome-ignore lint/suspicious/noControlCharactersInRegex: they begin with one
const CODES = /\u001b\[[\d;:]{0,64}[mK]|(\u001b(?:\[[\d;:]{0,64})?)$/g;

/** `placeOf` gives the position in `text` of one in `plain`. The end of `plain` lies before a code that is cut short. */
export function colourless(text: string): { plain: string; placeOf(at: number): number } {
  if (!text.includes("\u001b")) return { plain: text, placeOf: (at) => at };
  const cuts: { at: number; removed: number }[] = [{ at: 0, removed: 0 }];
  let removed = 0;
  const plain = text.replace(CODES, (code, unfinished: string | undefined, index: number) => {
    if (!unfinished) cuts.push({ at: index - removed, removed: removed + code.length });
    removed += code.length;
    return "";
  });
  // Callers ask for places that lie near the last one.
  let cut = 0;
  const placeOf = (at: number): number => {
    while ((cuts[cut + 1]?.at ?? Infinity) <= at) cut++;
    while ((cuts[cut]?.at ?? 0) > at) cut--;
    return at + (cuts[cut]?.removed ?? 0);
  };
  return { plain, placeOf };
}
