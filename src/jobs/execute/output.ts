import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { MAX_INLINE_OUTPUT_BYTES } from "../../model/limits.ts";

export interface Output {
  write(chunk: Buffer): void;
  /** The trimmed text, which is only the start if the whole was spilled to the file, whose SHA-256 `spilled` then is. */
  end(): { text: string; spilled?: string };
}

export function collectOutput(file: string): Output {
  const chunks: Buffer[] = [];
  const hash = createHash("sha256");
  let size = 0;
  return {
    write(chunk) {
      hash.update(chunk);
      const before = size;
      size += chunk.length;
      if (before > MAX_INLINE_OUTPUT_BYTES) return appendFileSync(file, chunk);
      chunks.push(Buffer.from(chunk));
      if (size <= MAX_INLINE_OUTPUT_BYTES) return;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, Buffer.concat(chunks));
    },
    end: () => ({
      text: Buffer.concat(chunks).subarray(0, MAX_INLINE_OUTPUT_BYTES).toString().trim(),
      spilled: size > MAX_INLINE_OUTPUT_BYTES ? hash.digest("hex") : undefined,
    }),
  };
}
