// Drives a run: decide, record, act, until it ends.
import { decide } from "../../core/schedule/decide.ts";
import type { State } from "../../core/state/state.ts";
import type { Decision } from "../../core/state/turn.ts";
import { refuseIfRejected } from "../../core/steering/possible.ts";
import { localExecutor } from "../../jobs/execute/index.ts";
import { requireInPlace } from "../../jobs/execute/machine.ts";
import { hintOf, messageOf, UserError } from "../../model/errors.ts";
import type { Event, EventBody } from "../../model/events.ts";
import type { Executor } from "../../model/job.ts";
import type { RunView } from "../../views/run.ts";
import { OwnedRun } from "../store/owned.ts";
import type { Site } from "../store/site.ts";
import { Alarm } from "./alarm.ts";
import type { GitEffects } from "./git-effects.ts";
import { Hooks } from "./hooks.ts";
import { Jobs } from "./jobs.ts";
import { materialize } from "./run-files.ts";

/** What an observer may look at. `state` is live and holds secrets: whatever leaves the process goes through `masked`. */
export interface Watched {
  readonly state: State;
  readonly site: Site;
  view(live: boolean): RunView;
  masked<T>(value: T): T;
}

export interface Observer {
  /** Events that are on disk, masked. */
  events?(events: Event[], run: Watched): void;
  /** What a job's agent is doing now. */
  activity?(job: number, text: string): void;
  /** The run has stopped. The process waits for this, so it must not take long. */
  close?(): void | Promise<void>;
}

export interface DriveOptions {
  /** A person asked for the run to go on, so an interrupted command may run again and a pause ends. */
  explicit?: boolean;
  /** Stay alive when only a person can move the run. It is asked again at every wake-up. */
  wait?: boolean | (() => boolean);
  /** Stops the run cleanly, as Ctrl-C does. */
  signal?: AbortSignal;
  observers?: Observer[];
  /** Where jobs are done, if not on this machine. */
  executor?(run: Watched): Promise<Executor> | undefined;
  /** Called with a function that makes the run look again at `wait`. */
  onStart?(wake: () => void): void;
}

export async function drive(site: Site, id: string, options: DriveOptions = {}): Promise<RunView> {
  const run = await OwnedRun.takeToDrive(site, id);
  try {
    refuseIfRejected(run.state);
    // A finished run has nothing left to do, and a paused one waits for `crew resume`.
    const finished = run.state.ended?.status === "succeeded" && !(await hasBrokenRefs(run));
    if (!finished && (options.explicit || !run.state.paused)) await new Driver(run, options).run();
    return run.view(false);
  } finally {
    run.release();
    await Promise.allSettled((options.observers ?? []).map(async (observer) => observer.close?.()));
  }
}

async function hasBrokenRefs({ site: { repo }, state }: OwnedRun): Promise<boolean> {
  if (!repo || !state.manifest.git) return false;
  return new (await import("./pruning.ts")).Pruning(repo, state).lookAtRefs();
}

class Driver {
  readonly #alarm = new Alarm();
  readonly #hooks: Hooks;
  readonly #tasks = new Set<Promise<void>>();
  #git: GitEffects | undefined;
  #fatal: { error: unknown } | undefined;

  constructor(
    private readonly owned: OwnedRun,
    private readonly options: DriveOptions,
  ) {
    this.#hooks = new Hooks(owned, options.signal);
  }

  async run(): Promise<void> {
    const { owned, options } = this;
    const { state, site, world } = owned;
    if (state.manifest.git) this.#git = await (await import("./git-effects.ts")).openGitEffects(owned);
    if (state.manifest.options.reuse) world.reusable = await (await import("./reuse.ts")).findReusable(owned);
    const executor = await (options.executor?.(owned) ?? localExecutor({ ...site, root: world.root }));
    const jobs = new Jobs(
      owned,
      executor,
      this.#hooks,
      {
        activity: (job, text) => this.#tell((observer) => observer.activity?.(job, text)),
        event: (event) => this.#start(Promise.resolve(event)),
      },
      (job) => this.#git?.pruning.spoilt(job),
    );
    const stopWatching = this.#alarm.watch(owned.paths.inbox, options.signal);
    try {
      owned.record(
        owned.started ? { type: "run-resumed", explicit: options.explicit ?? false } : { type: "run-started" },
      );
      this.#publish();
      options.onStart?.(this.#alarm.ring);
      for (const job of state.running) this.#start(jobs.recover(job));
      const failure = await this.#hooks.beforeRun();
      if (failure) owned.record({ type: "run-aborted", failure });
      await this.#loop(executor, jobs);
      await this.#hooks.afterRun();
      this.#publish();
    } catch (error) {
      // Nothing more is recorded: the journal stays as it was, and a resume finds these jobs interrupted.
      this.#fatal ??= { error };
      jobs.abortAll();
      await Promise.all(this.#tasks);
      throw stoppedBy(rootCause(this.#fatal.error, owned), state.manifest.id);
    } finally {
      stopWatching();
      await executor.close();
    }
  }

  async #loop(executor: Executor, jobs: Jobs): Promise<void> {
    const { owned, options } = this;
    const { state, world } = owned;
    let settled = false;
    while (!state.ended) {
      if (this.#fatal) {
        // What ended before the fault need not be done again.
        this.#publish();
        throw this.#fatal.error;
      }
      requireInPlace(owned.site.repo, world.root);
      if (options.signal?.aborted && !state.cancelling) owned.record({ type: "cancel-requested" });
      if (this.#alarm.takeMail()) owned.readInbox(true);
      if (this.#git?.pruning.found) {
        settled = false;
        await this.#mend(this.#git, jobs);
        continue;
      }
      world.wait = typeof options.wait === "function" ? options.wait() : (options.wait ?? false);
      world.providers = executor.providers();

      const decisions: Decision[] = [];
      let next = this.#decide();
      for (; "event" in next && (settled || next.event.type !== "run-ended"); next = this.#decide()) {
        owned.record(next.event);
        decisions.push(next);
        settled = false;
      }
      const ending = "event" in next;
      if (state.ended) await materialize(owned, state.ended);
      const records = owned.flush();
      jobs.abortUnwanted();
      for (const decision of decisions) this.#act(decision, jobs);
      // Observers are told while the new jobs run, not while they wait to start.
      if (decisions.some(({ job }) => job)) await new Promise(setImmediate);
      this.#publish(records);

      if (ending) {
        // The end is recorded only once the branch is where the journal says, and the user's checkout has been looked at.
        await Promise.all(this.#tasks);
        await this.#git?.finish();
        settled = true;
      } else if (!state.ended) await this.#alarm.sleep("wakeAt" in next ? next.wakeAt : 0);
    }
  }

  async #mend(git: GitEffects, jobs: Jobs): Promise<void> {
    const inTheWay = await git.mend(() => this.#publish());
    if (inTheWay.length === 0) return;
    for (const job of inTheWay) jobs.abort(job);
    this.#publish();
    await this.#alarm.sleep(Infinity);
  }

  #decide(): ReturnType<typeof decide> {
    const { state, world } = this.owned;
    world.now = Date.now();
    return decide(state, world);
  }

  #act({ event, job }: Decision, jobs: Jobs): void {
    const effect = job ? jobs.run(job) : (this.#git?.act(event) ?? this.#hooks.after(event));
    if (effect) this.#start(effect);
  }

  /** Lets an effect run, and records the event that it ends with. */
  #start(effect: Promise<EventBody | undefined>): void {
    const task = effect
      .then((event) => {
        if (event && !this.#fatal) this.owned.record(event);
      })
      .catch((error: unknown) => {
        this.#fatal ??= { error };
      })
      .finally(() => {
        this.#tasks.delete(task);
        this.#alarm.ring();
      });
    this.#tasks.add(task);
  }

  #publish(records: string[] = this.owned.flush()): void {
    if (records.length === 0 || !this.options.observers?.length) return;
    const events = records.map((json): Event => JSON.parse(json));
    this.#tell((observer) => observer.events?.(events, this.owned));
  }

  #tell(call: (observer: Observer) => void): void {
    for (const observer of this.options.observers ?? []) {
      try {
        call(observer);
      } catch (error) {
        // A run must outlive its audience.
        process.emitWarning(`an observer of the run failed: ${messageOf(error)}`);
      }
    }
  }
}

/** Once the repository has been moved, anything can fail in any way. */
function rootCause(error: unknown, { site, world }: OwnedRun): unknown {
  try {
    requireInPlace(site.repo, world.root);
    return error;
  } catch (moved) {
    return moved;
  }
}

function stoppedBy(error: unknown, id: string): unknown {
  if (!(error instanceof UserError) && !(error instanceof Error && "code" in error)) return error;
  const full = /no space left|quota exceeded/i.test(error.message);
  const hint = full ? "make room there (crew clean frees idle checkouts)" : hintOf(error);
  const remedy = hint ? `${hint}. Then` : "put that right, then";
  return new UserError(`run ${id} stopped: ${error.message}`, `nothing is lost: ${remedy}: crew resume ${id}`, 1);
}
