import { closeSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Json } from "../../model/json.ts";
import { MAX_DEFINITION_BYTES, TooLarge } from "../../model/limits.ts";

const CHUNK_BYTES = 65_536;

/** A file that a person saved, or with "-" standard input. Throws if it is not UTF-8, or is too large. */
export function readText(file: string): string {
  const descriptor = file === "-" ? 0 : openSync(file, "r");
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    // A pipe or a device has no size to ask for, and may never end.
    for (let text = "", bytes = 0; bytes <= MAX_DEFINITION_BYTES; ) {
      const length = readSync(descriptor, chunk);
      if (length === 0) return text + decoder.decode();
      text += decoder.decode(chunk.subarray(0, length), { stream: true });
      bytes += length;
    }
    throw new TooLarge();
  } finally {
    if (file !== "-") closeSync(descriptor);
  }
}

/** A file as scripts and test cases describe one: data becomes JSON, and text that starts with #! a program. */
export function writeDescribed(file: string, content: Json, flag: "w" | "a" = "w"): void {
  const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { flag, mode: text.startsWith("#!") ? 0o777 : 0o666 });
}
