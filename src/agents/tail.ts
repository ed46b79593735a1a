import { MAX_HELD_BYTES } from "./lines.ts";

/** The end of a stream, in a ring, so that the chunks themselves are garbage at once. */
export class Tail {
  private ring = Buffer.alloc(0);
  private total = 0;

  push(chunk: Buffer): void {
    const needed = Math.min(this.total + chunk.length, MAX_HELD_BYTES);
    if (needed > this.ring.length) this.ring = Buffer.concat([this.ring], Math.min(needed * 4, MAX_HELD_BYTES));
    for (let from = 0; from < chunk.length; ) {
      const copied = chunk.copy(this.ring, this.total % MAX_HELD_BYTES, from);
      from += copied;
      this.total += copied;
    }
  }

  text(): string {
    if (this.total <= MAX_HELD_BYTES) return this.ring.toString("utf8", 0, this.total);
    const seam = this.total % MAX_HELD_BYTES;
    const notice = Buffer.from(`[The first ${this.total - MAX_HELD_BYTES} bytes are only in the log.]\n`);
    return Buffer.concat([notice, this.ring.subarray(seam), this.ring.subarray(0, seam)]).toString();
  }
}
