// What a job has written that its run does not have yet.
import { join } from "node:path";
import type { Usage } from "../../model/failure.ts";
import { readChunk, sizeOf } from "../../system/process/files.ts";
import { CHUNK_BYTES, type Chunk, type Report } from "./protocol.ts";

export class Outbox {
  usage: Usage | undefined;
  /** How much of each file the run has confirmed. */
  readonly #sent = new Map<string, number>();
  #activity: string | undefined;
  readonly #notices: string[] = [];
  #noticesUnderWay = 0;

  constructor(private readonly folder: string) {}

  /** These files only ever grow, and need not exist. */
  watch(...files: string[]): void {
    for (const file of files) this.#sent.set(file, 0);
  }

  show(activity: string): void {
    this.#activity = activity;
  }

  tell(notice: string): void {
    this.#notices.push(notice);
  }

  backlog(): number {
    return [...this.#sent].reduce((sum, [file, sent]) => sum + Math.max(0, sizeOf(join(this.folder, file)) - sent), 0);
  }

  waiting(): boolean {
    return this.#activity !== undefined || this.backlog() > 0;
  }

  acknowledge(sizes: Record<string, number>): void {
    for (const [file, size] of Object.entries(sizes)) this.#sent.set(file, size);
    this.#notices.splice(0, this.#noticesUnderWay);
  }

  /** `whole` says that no file will grow any more. */
  next(whole: boolean): Report {
    const activity = this.#activity;
    this.#activity = undefined;
    this.#noticesUnderWay = this.#notices.length;
    return { ...this.#reportFrom(new Map(this.#sent), whole), activity };
  }

  /** Every report that is still due, as if each were confirmed. */
  rest(): Report[] {
    const offsets = new Map(this.#sent);
    const reports: Report[] = [];
    while (!reports.at(-1)?.last) reports.push(this.#reportFrom(offsets, true));
    return reports;
  }

  /** Moves `offsets` past what it takes. */
  #reportFrom(offsets: Map<string, number>, whole: boolean): Report {
    const chunks: Chunk[] = [];
    let room = CHUNK_BYTES;
    for (const [file, offset] of offsets) {
      const data = readChunk(join(this.folder, file), offset, room);
      // The last report includes empty chunks, whose offsets let the run check that it has each file whole.
      if (whole || data.length > 0) chunks.push({ file, offset, data: data.toString("base64") });
      offsets.set(file, offset + data.length);
      room -= data.length;
    }
    return { kind: "report", chunks, usage: this.usage, notices: [...this.#notices], last: whole && room > 0 };
  }
}
