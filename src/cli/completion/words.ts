/** The words of a command line that is still being typed, unquoted and with nothing expanded. The last may be empty. */
export function typedWords(line: string): { words: string[]; openQuote: string } {
  const words: string[] = [];
  let word: string | undefined;
  let openQuote = "";
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    if (!openQuote && /\s/.test(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word ??= "";
    const escapes = character === "\\" && (openQuote === '"' ? /["\\$`]/.test(line.charAt(at + 1)) : !openQuote);
    if (escapes) word += line.charAt(++at);
    else if (character === openQuote) openQuote = "";
    else if (!openQuote && /["']/.test(character)) openQuote = character;
    else word += character;
  }
  return { words: [...words, word ?? ""], openQuote };
}
