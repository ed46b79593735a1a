const MAX_HELD_BYTES = 16 * 1024 * 1024;
/** What is kept of a stream that was too long to keep whole. It is small: a copy as text may take twice as much. */
const KEPT_BYTES = 4 * 1024 * 1024;

/** Keeps the end of a stream in a ring buffer, so that its chunks can be freed at once. */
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

  get isCut(): boolean {
    return this.total > MAX_HELD_BYTES;
  }

  text(): string {
    if (!this.isCut) return this.ring.toString("utf8", 0, this.total);
    const newer = this.ring.subarray(0, this.total % MAX_HELD_BYTES).subarray(-KEPT_BYTES);
    const older = this.ring.subarray(MAX_HELD_BYTES - (KEPT_BYTES - newer.length));
    return `[The first ${this.total - KEPT_BYTES} bytes are only in the log.]\n${Buffer.concat([older, newer])}`;
  }
}
