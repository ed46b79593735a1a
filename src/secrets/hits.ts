// Finds secrets in text, and writes the text again with something else in their place.
import { colourless } from "./colours.ts";
import type { Needles } from "./needles.ts";

export interface Hit {
  start: number;
  end: number;
  /** What was looked for. The text from `start` to `end` may have colour codes within it. */
  needle: string;
}

/** What stands for a hit from `from` on, which is past its start where an earlier hit overlaps it. */
export type Cover = (text: string, hit: Hit, from: number) => string;

export interface TextStream {
  write(chunk: Uint8Array | string): void;
  end(): void;
}

/** In order, also those that colour codes run through. */
export function hitsIn(needles: Needles, text: string): Hit[] {
  const hits: Hit[] = [];
  const search = (within: string, placeOf: (at: number) => number): void => {
    for (let hit = needles.find(within); hit; hit = needles.find(within, hit.start + 1)) {
      const { start, needle } = hit;
      hits.push({ start: placeOf(start), end: placeOf(start + needle.length - 1) + 1, needle });
    }
  };
  search(text, (at) => at);
  const { plain, placeOf } = colourless(text);
  if (plain.length < text.length) search(plain, placeOf);
  return hits.sort((a, b) => a.start - b.start);
}

/** crew ends text that it shortens with this, and the cut may go through a secret. */
const CUT = "…";
/** Fewer characters before a cut give nothing away. */
const MIN_CUT_LENGTH = 6;

/** Like `hitsIn`, and also the starts of needles that end at a cut. `cut` is that mark as the text spells it. */
export function hitsAndCutsIn(needles: Needles, text: string, cut: string = CUT): Hit[] {
  const hits = hitsIn(needles, text);
  for (let end = text.indexOf(cut); end >= 0; end = text.indexOf(cut, end + 1)) {
    const begun = needles.unfinished(text, end);
    if (end - begun.start >= MIN_CUT_LENGTH) hits.push({ ...begun, end });
  }
  return hits.sort((a, b) => a.start - b.start || b.end - a.end);
}

/** Covers the hits that start before `end`. The first `done` characters have been covered already. */
export function covered(
  text: string,
  hits: Hit[],
  cover: Cover,
  end: number = text.length,
  done = 0,
): { text: string; done: number } {
  let result = "";
  let at = done;
  for (const hit of hits) {
    if (hit.start >= end) break;
    if (hit.end <= at) continue;
    result += text.slice(at, Math.max(at, hit.start)) + cover(text, hit, Math.max(at, hit.start));
    at = hit.end;
  }
  return { text: result + text.slice(at, end), done: at };
}

/**
 * Covers across the borders of chunks, holding back only what could be the start of a needle. Needles and covers are
 * in latin1, one character a byte, so that any bytes pass unchanged.
 */
export function coveringStream(needles: Needles, cover: Cover, write: (chunk: Buffer) => void): TextStream {
  const cut = asLatin1(CUT);
  let held = "";
  let done = 0;
  const pass = (text: string, end: number, bytes?: Buffer): void => {
    const result = covered(text, hitsAndCutsIn(needles, text, cut), cover, end, done);
    held = text.slice(end);
    done = Math.max(0, result.done - end);
    if (result.text) write(bytes && result.done === 0 ? bytes.subarray(0, end) : Buffer.from(result.text, "latin1"));
  };
  return {
    write(chunk) {
      const bytes = held ? Buffer.concat([Buffer.from(held, "latin1"), bytesOf(chunk)]) : bytesOf(chunk);
      const text = bytes.toString("latin1");
      const { plain, placeOf } = colourless(text);
      pass(text, Math.min(needles.unfinished(text).start, placeOf(needles.unfinished(plain).start)), bytes);
    },
    end: () => pass(held, held.length),
  };
}

export function bytesOf(chunk: Uint8Array | string): Buffer {
  return typeof chunk === "string" ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

export function asLatin1(text: string): string {
  return Buffer.from(text).toString("latin1");
}
