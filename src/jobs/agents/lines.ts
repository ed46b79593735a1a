/** No model says this much at once. Only echoes of a huge prompt or file are longer, and those do not matter. */
const MAX_LINE_BYTES = 4 * 1024 * 1024;

export interface LineSplitter {
  push(chunk: Buffer): void;
  end(): void;
}

/** Splits a stream into lines. A line past the limit goes to `onOverflow` in pieces instead. */
export function splitLines(onLine: (line: string) => void, onOverflow?: (piece: Buffer) => void): LineSplitter {
  let held: Buffer[] = [];
  let size = 0;

  const hold = (piece: Buffer): void => {
    held.push(piece);
    size += piece.length;
    if (size > MAX_LINE_BYTES) for (const part of held.splice(0)) onOverflow?.(part);
  };
  const end = (): void => {
    if (held.length > 0) onLine(Buffer.concat(held).toString());
    held = [];
    size = 0;
  };
  const push = (chunk: Buffer): void => {
    const first = chunk.indexOf("\n");
    const last = chunk.lastIndexOf("\n");
    if (first >= 0) {
      hold(chunk.subarray(0, first));
      end();
      if (last > first) for (const line of chunk.toString("utf8", first + 1, last).split("\n")) onLine(line);
    }
    if (last + 1 < chunk.length) hold(chunk.subarray(last + 1));
  };
  return { push, end };
}
