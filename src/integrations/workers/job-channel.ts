// A worker's side of one job: its calls to the run, and the files that go each way.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomId } from "../../secrets/envelope.ts";
import { Countdown } from "../../system/process/countdown.ts";
import { append } from "../../system/process/files.ts";
import type { Link } from "./link.ts";
import { Outbox } from "./outbox.ts";
import {
  type Answer,
  type AnswerBody,
  type Call,
  type CallBody,
  CHUNK_BYTES,
  HEARTBEAT_MS,
  KEEP_SECONDS,
  PLACES,
  type Ticket,
} from "./protocol.ts";

const ANSWER_MS = 3000;
const LOOK_MS = 250;
const CLAIM_TRIES = 4;
/** What a job may leave in Redis for a run that is away. With more, its worker waits for the run. */
const MAX_PARKED_BYTES = 32 * 1024 * 1024;
const MAX_WAIT_MS = 60 * 60_000;

export class JobChannel {
  readonly id: string = randomId();
  readonly outbox: Outbox;
  readonly #cancelled = new AbortController();
  readonly #ended = new AbortController();
  /** The job has to stop, at the run's wish or because the claim is over. */
  readonly signal: AbortSignal = AbortSignal.any([this.#cancelled.signal, this.#ended.signal]);
  /** The run gave up on this worker. */
  revoked = false;
  #serial = 0;
  #calledAt = 0;
  #nudged = false;
  /** Runs while the run does not answer. */
  #patience: Countdown | undefined;
  #answered: ((answer: Answer) => void) | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly link: Link,
    private readonly worker: string,
    readonly ticket: Ticket,
    readonly folder: string,
  ) {
    this.outbox = new Outbox(folder);
  }

  get over(): boolean {
    return this.#ended.signal.aborted;
  }

  /** Stops the job, and tells the run nothing more about it. */
  end(): void {
    this.#patience?.cancel();
    this.#ended.abort();
  }

  receive(answer: Answer): void {
    if (answer.serial === undefined) this.#nudged = true;
    else if (answer.serial === this.#serial) this.#answered?.(answer);
  }

  async claim(name: string): Promise<boolean> {
    for (let tries = 0; tries < CLAIM_TRIES && !this.over; tries++) {
      const answer = await this.#call(() => ({ kind: "claim", offer: this.ticket.offer, name }));
      // A run that is away offers its jobs again when it is back.
      if (answer !== "silence") return answer !== "nobody" && answer.held;
    }
    return false;
  }

  /** Reports until the function that it gives is called. */
  keepAlive(): () => void {
    let busy = false;
    const timer = setInterval(async () => {
      if (busy) return;
      busy = true;
      while (!this.over && (this.#nudged || this.outbox.waiting() || Date.now() - this.#calledAt >= HEARTBEAT_MS)) {
        this.#nudged = false;
        // Reports follow each other without a pause only while a full chunk is waiting.
        if (!(await this.#report(false)) || this.outbox.backlog() < CHUNK_BYTES) break;
      }
      busy = false;
    }, LOOK_MS);
    return () => clearInterval(timer);
  }

  /** Copies a file of the run's folder to this job's. Throws once the claim is over. */
  async download(file: string): Promise<string> {
    const path = join(this.folder, file);
    for (let offset = 0; ; ) {
      const answer = await this.#call(() => ({ kind: "read", file, offset }));
      this.#ended.signal.throwIfAborted();
      if (typeof answer === "string") {
        await this.#pause();
        continue;
      }
      const data = Buffer.from(answer.data ?? "", "base64");
      append(path, data);
      if (data.length < CHUNK_BYTES) return path;
      offset += data.length;
    }
  }

  /** Sends the rest of the outbox, whose files are now whole. */
  async deliver(): Promise<"delivered" | "parked" | "lost"> {
    while (!this.over) {
      const answer = await this.#report(true);
      if (answer?.finished) return "delivered";
      if (answer || this.over) continue;
      if (await this.#inTurn(() => this.#park())) return "parked";
      await this.#pause();
    }
    return "lost";
  }

  /** Lets another worker have the job now, rather than when this one is missed. */
  async release(reason: string): Promise<void> {
    this.end();
    await this.#call(() => ({ kind: "release", reason }));
  }

  async #report(whole: boolean): Promise<AnswerBody | undefined> {
    const answer = await this.#call(() => this.outbox.next(whole));
    return typeof answer === "string" ? undefined : answer;
  }

  /** Calls go one at a time, and each body is built only when its turn comes, so that it is up to date. */
  #call(body: () => CallBody): Promise<AnswerBody | "nobody" | "silence"> {
    return this.#inTurn(async () => {
      const call = this.#sign(body());
      this.#calledAt = Date.now();
      let timer: Countdown | undefined;
      const answer = await new Promise<AnswerBody | "nobody" | "silence">((resolve) => {
        this.#answered = resolve;
        // Workers that were cut off together must not all come back in the same instant.
        timer = new Countdown(ANSWER_MS * (1 + Math.random() / 2), () => resolve("silence"));
        void this.link.send(PLACES.calls(this.ticket.run), call).then((heard) => heard || resolve("nobody"));
      });
      timer?.cancel();
      if (typeof answer === "string" ? await this.#findsRevocation() : !answer.held) {
        this.revoked = true;
        this.end();
      }
      if (typeof answer === "string") return answer;
      this.#patience?.cancel();
      this.#patience = undefined;
      if (answer.cancel) this.#cancelled.abort();
      if (answer.sizes) this.outbox.acknowledge(answer.sizes);
      return answer;
    });
  }

  #inTurn<T>(act: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(act);
    this.#turn = done.catch(() => {});
    return done;
  }

  #sign(body: CallBody): Call {
    return { ...body, worker: this.worker, job: this.ticket.job, claim: this.id, serial: ++this.#serial };
  }

  async #findsRevocation(): Promise<boolean> {
    const place = PLACES.revoked(this.id);
    return this.link.envelopes.open(place, await this.link.redis.get(place).catch(() => null)) === true;
  }

  async #park(): Promise<boolean> {
    const { redis, envelopes, outage } = this.link;
    if (outage || this.outbox.backlog() > MAX_PARKED_BYTES) return false;
    const place = PLACES.parked(this.id);
    const texts = this.outbox.rest().map((report) => envelopes.wrap(place, this.#sign(report)));
    const stored = redis
      .multi()
      .del(place)
      .rpush(place, ...texts)
      .expire(place, KEEP_SECONDS);
    return (await stored.exec().catch(() => null))?.every(([error]) => !error) ?? false;
  }

  async #pause(): Promise<void> {
    this.#patience ??= new Countdown(MAX_WAIT_MS, () => this.end());
    this.#patience.unref();
    await sleep(LOOK_MS * 2);
  }
}
