import { appendFileSync, closeSync, mkdirSync, openSync, readSync, statSync } from "node:fs";
import { dirname } from "node:path";

export function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

export function readChunk(file: string, offset: number, most: number): Buffer {
  const buffer = Buffer.alloc(Math.max(0, Math.min(most, sizeOf(file) - offset)));
  if (buffer.length === 0) return buffer;
  const fd = openSync(file, "r");
  try {
    return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, offset));
  } finally {
    closeSync(fd);
  }
}

export function append(file: string, data: Uint8Array | string): void {
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, data);
}
