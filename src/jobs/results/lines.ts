import { createReadStream } from "node:fs";

const MAX_LINE = 256 * 1024;

/** A file's lines from the byte `start`, a batch at a time. A very long line loses its end. */
export async function* linesOf(file: string, start = 0): AsyncIterable<string[]> {
  let unfinished = "";
  for await (const chunk of createReadStream(file, { start, encoding: "utf8" })) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = (lines.pop() as string).slice(0, MAX_LINE);
    yield lines;
  }
  if (unfinished) yield [unfinished];
}
