// Sealed files, which hold the outputs that are too long for the journal.

import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { OPENING } from "../model/placeholder.ts";
import type { Environment } from "./credentials.ts";
import { asLatin1 } from "./hits.ts";
import { unseal } from "./placeholders.ts";

/** No placeholder is longer. */
const MAX_PLACEHOLDER = 4096;
const READING = { encoding: "latin1", highWaterMark: 1 << 20 } as const;
const START = asLatin1(OPENING);
const WHOLE = new RegExp(`${START}.*?${asLatin1("»")}`, "g");

export async function holdsPlaceholder(file: string): Promise<boolean> {
  let before = "";
  for await (const chunk of createReadStream(file, READING)) {
    if ((before + chunk).includes(START)) return true;
    before = chunk.slice(-START.length);
  }
  return false;
}

/** Every other byte is copied as it is. */
export async function unsealFile(from: string, to: string, values: Environment): Promise<void> {
  const opened = (text: string): Buffer =>
    Buffer.from(
      text.replace(WHOLE, (found) => asLatin1(unseal(Buffer.from(found, "latin1").toString(), values))),
      "latin1",
    );
  async function* unsealed(chunks: AsyncIterable<string>): AsyncGenerator<Buffer> {
    let held = "";
    for await (const chunk of chunks) {
      const text = held + chunk;
      // The cut goes before the last opening, or before what may be the start of one.
      const last = text.lastIndexOf(START);
      const cut = last >= 0 && last > text.length - MAX_PLACEHOLDER ? last : Math.max(0, text.length - START.length);
      held = text.slice(cut);
      yield opened(text.slice(0, cut));
    }
    yield opened(held);
  }
  await pipeline(createReadStream(from, READING), unsealed, createWriteStream(to, { mode: 0o600 }));
}
