// Lets a later process recognise secrets whose values it was never given, as when it rescues a killed step's edits.
import { createHash, randomBytes } from "node:crypto";
import { memoize } from "../model/memoize.ts";
import type { Secrets } from "./secrets.ts";

export interface Prints {
  salt: string;
  /** `start` is 16 bits of a hash of the first bytes, which spares a digest at nearly every place of a search. */
  each: { name: string; start: number; length: number; digest: string }[];
}

/** No telling text is shorter. */
const WINDOW = 8;

export const printsOf: (secrets: Secrets) => Prints = memoize(({ telling }) => {
  const salt = randomBytes(16).toString("hex");
  const each = Array.from(telling, ([text, name]) => {
    const bytes = Buffer.from(text);
    return { name, start: startAt(bytes, 0), length: bytes.length, digest: digestOf(salt, bytes) };
  });
  return { salt, each };
});

/** The secrets that these bytes hold, each with its variable. */
export function recognise({ salt, each }: Prints, bytes: Buffer): [text: string, name: string][] {
  const starts = new Uint8Array(2 ** 16);
  for (const { start } of each) starts[start] = 1;
  const found = new Map<string, string>();
  for (let at = 0; at + WINDOW <= bytes.length; at++) {
    const here = startAt(bytes, at);
    if (!starts[here]) continue;
    for (const { name, start, length, digest } of each) {
      if (start === here && digestOf(salt, bytes.subarray(at, at + length)) === digest)
        found.set(bytes.toString("utf8", at, at + length), name);
    }
  }
  return [...found];
}

function startAt(bytes: Buffer, at: number): number {
  return Math.imul(Math.imul(bytes.readInt32LE(at), 0x9e3779b1) ^ bytes.readInt32LE(at + 4), 0x85ebca6b) >>> 16;
}

function digestOf(salt: string, bytes: Buffer): string {
  return createHash("sha256").update(salt).update(bytes).digest("base64").slice(0, 22);
}
