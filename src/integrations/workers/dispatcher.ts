// Sees each job through to a result: offers it, answers its worker, and offers it again if that worker is lost.
import type { Failure } from "../../model/failure.ts";
import type { JobControl } from "../../model/job.ts";
import { oneLine } from "../../model/text.ts";
import { Assignment, type Holder } from "./assignment.ts";
import type { Link } from "./link.ts";
import { type AnswerBody, type Call, KEEP_SECONDS, LOST_AFTER_SECONDS, PLACES } from "./protocol.ts";
import type { Roster } from "./roster.ts";
import { Tickets } from "./tickets.ts";

/** A job fails after losing this many workers, since it may be what kills them. */
const MAX_LOSSES = 5;
/** In seconds: how long a job waits before it is offered again, and before the user is told why it waits. */
const PATIENCE = 3;

export type Ending = "finished" | "cancelled" | Failure;

interface Open {
  assignment: Assignment;
  control: JobControl;
  /** Seconds since it was last offered or heard of. They are counted, so that a laptop's sleep is not among them. */
  quiet: number;
  queues: string[];
  end(ending: Ending): void;
  fail(error: unknown): void;
}

export class Dispatcher {
  readonly #open = new Map<number, Open>();
  readonly #tickets: Tickets;
  readonly #said = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #refreshing = false;
  #downFor = 0;

  constructor(
    private readonly link: Link,
    private readonly roster: Roster,
    private readonly run: { id: string; folder: string },
  ) {
    this.#tickets = new Tickets(link);
  }

  async start(): Promise<void> {
    await this.link.listen<Call>(PLACES.calls(this.run.id), (call) => {
      const answer = this.#hear(call);
      const { worker, claim, serial } = call;
      if (answer) void this.link.send(PLACES.answers(worker), { ...answer, claim, serial });
    });
    this.#timer = setInterval(() => this.#tick(), 1000);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  see(assignment: Assignment, control: JobControl): Promise<Ending> {
    const { job, holder } = assignment.state;
    return new Promise<Ending>((end, fail) => {
      const open: Open = { assignment, control, quiet: 0, queues: [], end, fail };
      this.#open.set(job, open);
      control.signal.addEventListener("abort", () => this.#cancel(open));
      if (holder) control.placed?.(holder.name);
      if (holder) void this.#unpark(open, holder);
      if (control.signal.aborted) this.#cancel(open);
      else if (!holder) this.#offer(open);
    }).finally(() => this.#open.delete(job));
  }

  #hear(call: Call): AnswerBody | undefined {
    const open = this.#open.get(call.job);
    if (!open) {
      const { state } = Assignment.load(this.run.folder, call.job) ?? {};
      // After a resume, the job may not be taken up again yet. No answer is sent, so the worker calls again.
      if (state && !state.finished) return undefined;
      const held = state?.holder?.claim === call.claim;
      return { held, finished: held };
    }
    try {
      return this.#answer(open, call);
    } catch (error) {
      open.fail(error);
      return undefined;
    }
  }

  #answer(open: Open, call: Call): AnswerBody | undefined {
    const { assignment, control } = open;
    if (call.kind === "claim" && !control.signal.aborted && assignment.grant(call)) {
      control.placed?.(call.name);
      if (open.queues.length > 1) void this.#tickets.withdraw(open.queues, call.offer);
    }
    const { holder } = assignment.state;
    if (holder?.claim !== call.claim) return { held: false };
    if (!assignment.isNew(call)) return undefined;
    open.quiet = 0;
    const cancel = control.signal.aborted;
    switch (call.kind) {
      case "claim":
        return { held: true, cancel };
      case "read":
        return { ...assignment.read(call.file, call.offset), cancel };
      case "release":
        this.#lose(open, holder, `gave its job back: ${oneLine(call.reason)}`);
        return { held: false };
      case "report": {
        const answer = assignment.receive(call);
        if (assignment.state.spent) control.spent(assignment.state.spent);
        if (call.activity) control.activity(call.activity);
        for (const notice of call.notices ?? []) this.#say(`On worker ${holder.name}: ${notice}`);
        if (answer.finished) open.end("finished");
        return { ...answer, cancel };
      }
    }
  }

  #tick(): void {
    const { outage } = this.link;
    this.#downFor = outage ? this.#downFor + 1 : 0;
    if (this.#downFor === PATIENCE) this.#say(`${outage}. The run waits for it.`);
    if (!outage && this.#open.size > 0) void this.#refresh();
    for (const open of this.#open.values()) {
      // While Redis is away a worker's silence says nothing, but a cancel cannot wait for ever.
      if (outage && !open.control.signal.aborted) continue;
      try {
        this.#age(open);
      } catch (error) {
        open.fail(error);
      }
    }
  }

  #age(open: Open): void {
    const { holder, provider } = open.assignment.state;
    open.quiet++;
    if (holder) {
      if (open.quiet > LOST_AFTER_SECONDS)
        this.#lose(open, holder, `has been silent for ${LOST_AFTER_SECONDS} seconds`);
      else if (open.quiet > PATIENCE) void this.#unpark(open, holder);
    } else if (open.quiet % PATIENCE === 0 || open.queues.length === 0) {
      this.#offer(open);
      if (open.queues.length === 0 && open.quiet >= PATIENCE) this.#say(`Waiting: ${this.roster.lack(provider)}.`);
    }
  }

  async #refresh(): Promise<void> {
    if (this.#refreshing) return;
    this.#refreshing = true;
    await this.roster.refresh().catch((error) => this.#complain(error));
    this.#refreshing = false;
  }

  #offer(open: Open): void {
    const { job, offer, provider, losses } = open.assignment.state;
    open.queues = this.roster.queuesFor(provider);
    this.#tickets
      .offer(open.queues, { run: this.run.id, job, offer }, losses > 0)
      .catch((error) => this.#complain(error));
  }

  /** Takes the reports that a worker left while nobody listened. They are heard like any other. */
  async #unpark(open: Open, { claim }: Holder): Promise<void> {
    const { redis, envelopes } = this.link;
    const place = PLACES.parked(claim);
    const texts = await redis.lrange(place, 0, -1).catch(() => []);
    for (const text of texts) {
      const call = envelopes.open<Call>(place, text);
      if (call) this.#hear(call);
    }
    if (open.assignment.state.finished) await redis.del(place).catch(() => {});
  }

  #cancel({ assignment, queues, end }: Open): void {
    const { holder, offer } = assignment.state;
    if (holder) return void this.link.send(PLACES.answers(holder.worker), { claim: holder.claim, held: true });
    void this.#tickets.withdraw(queues, offer);
    end("cancelled");
  }

  #lose(open: Open, { name, claim }: Holder, why: string): void {
    const { assignment, control } = open;
    const { redis, envelopes } = this.link;
    const place = PLACES.revoked(claim);
    const message = `worker ${name} ${why}`;
    assignment.revoke(message);
    redis.set(place, envelopes.wrap(place, true), "EX", KEEP_SECONDS).catch(() => {});
    control.placed?.(undefined);
    open.quiet = 0;
    if (control.signal.aborted) open.end("cancelled");
    else if (assignment.state.losses >= MAX_LOSSES)
      open.end({ kind: "crash", message: `it lost ${MAX_LOSSES} workers in a row; at last, ${message}` });
    else {
      this.#say(`Worker ${name} ${why}. Its work is offered to the others, and no attempt is spent.`);
      this.#offer(open);
    }
  }

  /** Reports an error of Redis, except during an outage, which has its own message once it lasts. */
  #complain(error: unknown): void {
    if (!this.link.outage) this.#say(`${this.link.refusal(error)}. The run goes on trying.`);
  }

  #say(message: string): void {
    const [open] = this.#open.values();
    if (!open || this.#said.has(message)) return;
    this.#said.add(message);
    setTimeout(() => this.#said.delete(message), 60_000).unref();
    open.control.notice?.(message);
  }
}
