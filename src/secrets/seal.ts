// Sealing puts a placeholder in each secret's place. Unlike masking, it can be undone by whoever has the values.

import { stripVTControlCharacters } from "node:util";
import { ESCAPED, OPENING } from "../model/placeholder.ts";
import { asLatin1, type Cover, covered, coveringStream, hitsAndCutsIn, type TextStream } from "./hits.ts";
import { Needles } from "./needles.ts";
import { placeholder, type Source } from "./placeholders.ts";

export interface Sealer {
  seal(text: string): string;
  sealing(write: (chunk: Buffer) => void): TextStream;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with one
const CODE_OR_TEXT = /\u001b\[[\d;:]{0,64}[mK]|[^\u001b]+|\u001b/g;

export function sealerOf(sources: ReadonlyMap<string, Source>): Sealer {
  const texts = [...sources.keys(), OPENING];
  const inText = new Needles(texts);
  let inBytes: Needles | undefined;

  /** Colour codes stay where they are, between placeholders for the pieces of the secret. */
  const sealed = (written: string, needle: string, offset: number): string => {
    const source = needle === OPENING ? undefined : sources.get(needle);
    if (!source) return written === OPENING ? ESCAPED : written;
    if (written === needle) return placeholder(source);
    let at = offset;
    return written.replace(CODE_OR_TEXT, (part) => {
      if (!needle.startsWith(part, at)) return part;
      at += part.length;
      return placeholder(source, [at - part.length, at]);
    });
  };
  const coverWith =
    (read: (text: string) => string, write: (text: string) => string): Cover =>
    (text, { start, end, needle }, from) => {
      const skipped = read(text.slice(start, from));
      const offset = needle.length === end - start ? skipped.length : stripVTControlCharacters(skipped).length;
      return write(sealed(read(text.slice(from, end)), read(needle), offset));
    };
  const inPlainText = coverWith(String, String);

  return {
    seal(text) {
      const hits = hitsAndCutsIn(inText, text);
      if (hits.length === 0) return text;
      return covered(text, hits, inPlainText).text;
    },
    sealing(write) {
      inBytes ??= new Needles(texts.map(asLatin1));
      const fromLatin1 = (text: string): string => Buffer.from(text, "latin1").toString();
      return coveringStream(inBytes, coverWith(fromLatin1, asLatin1), write);
    },
  };
}
