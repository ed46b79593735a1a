import { StringDecoder } from "node:string_decoder";
import { readFrom, sizeOf } from "../../../system/process/files.ts";

const CHUNK_BYTES = 64 * 1024;

/** Reads a file that may still grow, or not exist yet, a piece at a time. */
export class LogTail {
  readonly #decoder = new StringDecoder("utf8");
  #offset = 0;

  constructor(readonly file: string) {}

  /** What has been added since the last call, up to the size that the file has now. */
  *read(): Generator<string> {
    for (const size = sizeOf(this.file); this.#offset < size; ) {
      let bytes = readFrom(this.file, this.#offset, CHUNK_BYTES);
      if (bytes.length === 0) return;
      // Whole lines keep a colour code or a CRLF in one piece.
      if (this.#offset + bytes.length < size) bytes = bytes.subarray(0, bytes.lastIndexOf("\n") + 1 || bytes.length);
      this.#offset += bytes.length;
      yield this.#decoder.write(bytes);
    }
  }
}
