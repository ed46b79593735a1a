import { closeSync, openSync, readSync, statSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";

const CHUNK_BYTES = 64 * 1024;

/** Reads a file that may still grow, or not exist yet, a piece at a time. */
export class LogTail {
  readonly #decoder = new StringDecoder("utf8");
  #offset = 0;

  constructor(readonly file: string) {}

  /** What has been added since the last call, up to the size that the file has now. */
  *read(): Generator<string> {
    const size = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= this.#offset) return;
    const bytes = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - this.#offset));
    const fd = openSync(this.file, "r");
    try {
      while (this.#offset < size) {
        let count = readSync(fd, bytes, 0, bytes.length, this.#offset);
        if (count === 0) return;
        // Whole lines keep a colour code or a CRLF in one piece.
        if (this.#offset + count < size) count = bytes.subarray(0, count).lastIndexOf("\n") + 1 || count;
        this.#offset += count;
        yield this.#decoder.write(bytes.subarray(0, count));
      }
    } finally {
      closeSync(fd);
    }
  }
}
