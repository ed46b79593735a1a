import { createHash, type Hash } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { MAX_INLINE_OUTPUT_BYTES } from "../../../model/limits.ts";
import type { TextStream } from "../../../secrets/hits.ts";
import type { Secrets } from "../../../secrets/secrets.ts";

export interface Output {
  write(chunk: Buffer): void;
  /**
   * The trimmed text, as it was written. If the whole was spilled to the file, sealed, then `spilled` is the file's
   * SHA-256, and the text is only the start, for people to read.
   */
  end(): { text: string; spilled?: string };
}

export function collectOutput(file: string, secrets: Secrets): Output {
  const chunks: Buffer[] = [];
  let size = 0;
  let spill: { stream: TextStream; hash: Hash } | undefined;
  return {
    write(chunk) {
      if (spill) return spill.stream.write(chunk);
      chunks.push(Buffer.from(chunk));
      size += chunk.length;
      if (size <= MAX_INLINE_OUTPUT_BYTES) return;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "");
      const hash = createHash("sha256");
      const stream = secrets.sealing((sealed) => {
        hash.update(sealed);
        appendFileSync(file, sealed);
      });
      spill = { stream, hash };
      stream.write(Buffer.concat(chunks));
    },
    end() {
      const start = Buffer.concat(chunks).subarray(0, MAX_INLINE_OUTPUT_BYTES);
      if (!spill) return { text: start.toString().trim() };
      spill.stream.end();
      // The stream is not ended, so it keeps back a secret that the cut goes through.
      const shown: Buffer[] = [];
      secrets.stream((masked) => shown.push(masked)).write(start);
      return { text: Buffer.concat(shown).toString().trim(), spilled: spill.hash.digest("hex") };
    },
  };
}
