import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Json } from "../../model/json.ts";

/** A file that a person saved, or with "-" standard input. Throws if it is not UTF-8. */
export function readText(file: string): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file === "-" ? 0 : file));
}

/** A file as scripts and test cases describe one: data becomes JSON, and text that starts with #! a program. */
export function writeDescribed(file: string, content: Json, flag: "w" | "a" = "w"): void {
  const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { flag, mode: text.startsWith("#!") ? 0o777 : 0o666 });
}
