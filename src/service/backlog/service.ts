// The backlog's one loop: look, decide, record, flush, act, sleep.
import { decideBacklog } from "../../core/backlog/decide.ts";
import { DAY_MS, entryOf } from "../../core/backlog/ledger.ts";
import type { Effect, Scene } from "../../core/backlog/scene.ts";
import { stall } from "../../core/backlog/setbacks.ts";
import type { Backlog, Schedule } from "../../model/backlog.ts";
import { faultOf } from "../../model/errors.ts";
import { oneLine } from "../../model/text.ts";
import { Alarm } from "../../runs/drive/alarm.ts";
import { Tasks } from "../../runs/drive/tasks.ts";
import { newRunId } from "../../runs/journal/store.ts";
import { type TicketSummary, ticketViewer } from "../../views/backlog/backlog.ts";
import { nextFiring } from "../../workflow/definition/cron.ts";
import { Comments } from "./comments.ts";
import { carryOut, type Workshop } from "./effects.ts";
import { Narrator } from "./narrator.ts";
import { remembering } from "./remembered.ts";
import { RunReports } from "./run-reports.ts";
import { retryAtOf, type Sources } from "./sources.ts";
import { backlogPaths, type OwnedBacklog, seenSaver } from "./store.ts";
import { tipOf } from "./target.ts";

export interface Commission extends Omit<Workshop, "onNews"> {
  backlog: Backlog;
  once: boolean;
  into: string;
  merged: Scene["merged"];
  /** Asks the service to stop. `signal` is what then stops its effects, through `abort`. */
  stop?: AbortSignal;
  abort(): void;
}

export class Service {
  readonly #alarm = new Alarm();
  readonly #tasks = new Tasks(this.#alarm.ring);
  readonly #viewing = remembering<TicketSummary[]>();
  readonly #saving = remembering<void>();
  readonly #scene: Scene;
  readonly #reports: RunReports;
  readonly #comments: Comments;
  readonly #save: ReturnType<typeof seenSaver>;
  readonly #narrator: Narrator;
  #nextPoll = 0;

  constructor(
    private readonly owned: OwnedBacklog,
    private readonly sources: Sources,
    private readonly commission: Commission,
  ) {
    const { site, backlog, once, into, merged, say } = commission;
    this.#narrator = new Narrator(site, owned.ledger, say);
    this.#reports = new RunReports(site);
    this.#comments = new Comments(site, owned, sources, this.#reports);
    this.#save = seenSaver(site);
    const firings = new Map<string, { after: number; due: number }>();
    this.#scene = {
      ledger: owned.ledger,
      backlog,
      once,
      into,
      merged,
      tips: {},
      now: Date.now(),
      startedAt: Date.now(),
      tickets: new Map(),
      read: new Set(),
      busy: new Map(),
      sending: new Set(),
      looked: new Map(),
      runOf: this.#reports.of,
      newRunId: () => newRunId(Date.now()),
      nextFiring(name, after) {
        const { cron, timezone } = backlog.schedules.find((each) => each.name === name) as Schedule;
        if (firings.get(name)?.after !== after) firings.set(name, { after, due: nextFiring(cron, timezone, after) });
        return firings.get(name)?.due as number;
      },
    };
  }

  /** Resolves when it has been stopped or, with `once`, has nothing left to do. Gives what is at fault outside tickets. */
  async run(): Promise<string[]> {
    const { site, once, stop, backlog } = this.commission;
    const stopWatching = this.#alarm.watch(backlogPaths(site).inbox, stop);
    try {
      // No run is being driven yet, so a stop can abort the first poll at once, with nothing to record.
      const aborting = (): void => this.commission.abort();
      stop?.addEventListener("abort", aborting);
      await this.#poll();
      stop?.removeEventListener("abort", aborting);
      while (!stop?.aborted && !this.#tasks.fatal) {
        this.#round();
        if (once && this.#tasks.idle && this.#nextPoll > 0) break;
        if (Date.now() >= this.#nextPoll) this.#tasks.start(this.#poll());
        await this.#alarm.sleep(Math.min(this.#nextPoll, Date.now() + backlog.poll));
      }
    } finally {
      stopWatching();
      await this.#windDown();
    }
    if (this.#tasks.fatal) throw this.#tasks.fatal.error;
    return this.#narrator.faults;
  }

  #round(): void {
    const { owned } = this;
    const scene = this.#scene;
    this.#reports.refresh();
    scene.now = Date.now();
    if (this.#alarm.takeMail()) owned.readInbox(scene, true);
    const effects: Effect[] = [];
    for (let next = decideBacklog(scene); next; next = decideBacklog(scene)) {
      if ("event" in next) {
        owned.record(next.event);
        // The branch may have moved already, which only a poll finds out.
        if ("redBase" in next.event) this.#nextPoll = 0;
        continue;
      }
      const { kind, ticket } = next.effect;
      if (kind === "send") scene.sending.add(ticket);
      else scene.busy.set(ticket, kind);
      effects.push(next.effect);
    }
    owned.flush();
    for (const effect of effects) this.#tasks.start(this.#carryOut(effect));

    const views = this.#views();
    this.#narrator.tellFaults([...this.sources.faults, ...this.#comments.faults]);
    const writing = this.#comments.update(scene, views);
    if (writing) this.#tasks.start(writing);
    owned.flush();
  }

  /** Most rounds change nothing, and should cost nothing for each ticket that only waits. */
  #views(): TicketSummary[] {
    const scene = this.#scene;
    const { tickets, ledger, now } = scene;
    const runs = this.#reports.inView(scene);
    return this.#viewing([tickets, ledger.records, Math.floor(now / DAY_MS), ...runs], () => {
      const views = [...new Set([...tickets.keys(), ...ledger.entries.keys()])].flatMap(ticketViewer(scene));
      this.#narrator.tellChanges(views);
      return views;
    });
  }

  async #carryOut(effect: Effect): Promise<void> {
    const { owned, commission } = this;
    const scene = this.#scene;
    const { ticket, kind } = effect;
    const entry = entryOf(scene.ledger, ticket);
    const stalled = (reason: string, retryAt?: number): void =>
      owned.record(stall(entry, oneLine(reason, 1000), Date.now(), retryAt));
    try {
      const { byComment, request } = entry.pending ?? {};
      const event = await carryOut(
        { ...commission, say: this.#narrator.tellOnce, onNews: this.#alarm.ring },
        scene,
        effect,
      );
      if (entry.stall) owned.record({ type: "cleared", ticket });
      if (event) owned.record(event);
      // Without a stall, the service would repeat its own refused request at once. A cancel or a pause needs none,
      // since it is refused only when the run has just ended.
      const stopping = request?.kind === "cancel" || request?.kind === "pause";
      if (event?.type === "answered" && event.refusal && !byComment && !stopping) stalled(event.refusal);
      // The ticket may have been edited or closed during the run, so it is read again before anything is delivered.
      if (kind === "drive" && !commission.signal.aborted) await this.#poll();
    } catch (error) {
      if (!commission.signal.aborted) stalled(faultOf(error), retryAtOf(error));
    } finally {
      if (kind === "look" || kind === "publish") scene.looked.set(ticket, Date.now());
      if (kind === "send") scene.sending.delete(ticket);
      else scene.busy.delete(ticket);
    }
  }

  async #poll(): Promise<void> {
    const { site, backlog, into } = this.commission;
    const scene = this.#scene;
    const { entries, redBases } = scene.ledger;
    this.#nextPoll = Infinity;
    await this.sources.poll((key) =>
      [...entries.values()].flatMap(({ id, source, attempt, delivered }) =>
        source === key && attempt && !delivered && (scene.tickets.has(id) || !scene.read.has(key)) ? id : [],
      ),
    );
    const { seen, tickets } = this.sources;
    Object.assign(scene, { tickets, read: new Set(seen.read) });
    this.#saving([tickets, ...seen.faults], () => this.#save(seen));
    const tips: Scene["tips"] = {};
    for (const { deliver } of redBases.values())
      tips[deliver] ??= (await tipOf(site.repo, backlog, into, deliver).catch(() => undefined))?.commit;
    scene.tips = tips;
    this.#nextPoll = Date.now() + backlog.poll;
  }

  /** Cancels the runs. `halted` is recorded first, so the next service resumes them instead of parking their tickets. */
  async #windDown(): Promise<void> {
    try {
      for (const [ticket, kind] of this.#scene.busy)
        if (kind === "drive") this.owned.record({ type: "halted", ticket });
      this.owned.flush();
    } finally {
      this.commission.abort();
      await this.#tasks.ended();
    }
    this.owned.flush();
  }
}
