// Finds secrets in the bytes of files, by their values or by their prints alone.
import { memoize } from "../model/memoize.ts";
import { MASK } from "../model/placeholder.ts";
import { asLatin1 } from "./hits.ts";
import { Needles } from "./needles.ts";
import { type Prints, recognise } from "./prints.ts";
import type { Secrets } from "./secrets.ts";

/** Texts, each with the variable that it is the value of. */
export type Found = Map<string, string>;

export interface Search {
  /** In bytes; 0 if there is nothing to look for. */
  longest: number;
  find(bytes: Buffer): Found;
}

export const searchFor: (secrets: Pick<Secrets, "telling">) => Search = memoize(({ telling }) => {
  const texts = new Map(Array.from(telling.keys(), (text) => [asLatin1(text), text]));
  const needles = new Needles(texts.keys());
  return searchWith(
    Array.from(texts.keys(), ({ length }) => length),
    function* (bytes) {
      const within = bytes.toString("latin1");
      for (let hit = needles.find(within); hit; hit = needles.find(within, hit.start + 1)) {
        const text = texts.get(hit.needle) as string;
        yield [text, telling.get(text) as string];
      }
    },
  );
});

export function searchByPrints(prints: Prints = { salt: "", each: [] }): Search {
  return searchWith(
    prints.each.map(({ length }) => length),
    (bytes) => recognise(prints, bytes),
  );
}

/** These bytes with a mask over each text. All other bytes stay as they are. */
export function masked(bytes: Buffer, found: Found): Buffer {
  let content = bytes.toString("latin1");
  for (const text of Array.from(found.keys(), asLatin1).sort((a, b) => b.length - a.length))
    content = content.replaceAll(text, MASK).replaceAll(wide(text), wide(MASK));
  return Buffer.from(content, "latin1");
}

function searchWith(lengths: number[], find: (bytes: Buffer) => Iterable<[string, string]>): Search {
  return {
    longest: 2 * lengths.reduce((most, length) => Math.max(most, length), 0),
    find(bytes) {
      if (lengths.length === 0) return new Map();
      // git may store a UTF-16 file as UTF-8.
      const isWide = /^(?:\xff\xfe|\xfe\xff|[^\0]\0[^\0]\0|\0[^\0]\0[^\0])/.test(bytes.toString("latin1", 0, 4));
      const narrow = isWide ? find(Buffer.from(bytes.toString("latin1").replaceAll("\0", ""), "latin1")) : [];
      return new Map([...find(bytes), ...narrow]);
    },
  };
}

/** ASCII as UTF-16 holds it, in either byte order. */
function wide(text: string): string {
  return [...text].join("\0");
}
