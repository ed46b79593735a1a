import { closeSync, fdatasyncSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { encodeRecord } from "./records.ts";

/** Appends to a journal. Only the run's owner has one. */
export class JournalWriter {
  readonly #fd: number;
  #position: number;
  #pending = "";

  /** `records` and `length` describe the intact part; a torn record after it is cut off. */
  constructor(file: string, records: number, length: number) {
    this.#fd = openSync(file, "a");
    this.#position = records;
    ftruncateSync(this.#fd, length);
  }

  append(json: string): void {
    this.#pending += encodeRecord(json, ++this.#position);
  }

  /** Everything appended is on disk when this returns. */
  flush(): void {
    const text = this.#pending;
    if (!text) return;
    this.#pending = "";
    writeFileSync(this.#fd, text);
    fdatasyncSync(this.#fd);
  }

  close(): void {
    closeSync(this.#fd);
  }
}
