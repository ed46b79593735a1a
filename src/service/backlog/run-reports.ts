// The state of the tickets' runs, read again only where a journal has grown.
import { existsSync } from "node:fs";
import { branchesUnder, undelivered } from "../../core/backlog/order.ts";
import type { RunFacts, Survey } from "../../core/backlog/scene.ts";
import { UserError } from "../../model/errors.ts";
import { runPaths } from "../../runs/journal/store.ts";
import { StoredRun } from "../../runs/store/stored.ts";
import { sizeOf } from "../../system/process/files.ts";
import { type RunReport, reportOf, unreadable } from "../../views/backlog/facts.ts";
import type { Site } from "../site.ts";
import { isDriven } from "../stopped.ts";

interface Known {
  key: string;
  report?: RunReport;
  /** Kept while it is driven, so that only new records are read. */
  stored?: StoredRun;
}

export class RunReports {
  #current = new Map<string, Known>();
  #earlier = new Map<string, Known>();

  constructor(private readonly site: Site) {}

  /** Until this is called, a run is given as it was first seen. One that nobody has asked for since is forgotten. */
  refresh(): void {
    [this.#earlier, this.#current] = [this.#current, new Map()];
  }

  readonly of = (id: string): RunReport | undefined => {
    const known = this.#current.get(id) ?? this.#read(id, this.#earlier.get(id));
    this.#current.set(id, known);
    return known.report;
  };

  /** Those that the tickets' views depend on. Each is the very same as before unless its run has changed. */
  inView(survey: Survey): (RunFacts | undefined)[] {
    const entries = [...survey.ledger.entries.values()];
    const own = entries.flatMap(({ attempt, delivered }) => (attempt && !delivered ? this.of(attempt.run) : []));
    if (!entries.some(({ delivered }) => delivered?.how === "branch")) return own;
    const live = { ...survey, runOf: this.of };
    return [...own, ...undelivered(live).flatMap((ticket) => branchesUnder(live, ticket).map(({ run }) => run))];
  }

  #read(id: string, before: Known | undefined): Known {
    const { manifest, journal } = runPaths(this.site.store, id);
    if (!existsSync(manifest)) return { key: "" };
    const driven = isDriven(this.site, id);
    const key = `${driven} ${sizeOf(journal)}`;
    if (before?.key === key) return before;
    try {
      const stored = before?.stored ?? new StoredRun(this.site, id);
      stored.refresh();
      const view = stored.view();
      const last = stored.events.findLast(({ type, request }) => type === "run-ended" || request);
      const report = reportOf(stored.state, view, last?.request !== undefined);
      // If a process has taken or released the run during this read, the empty key has it read again.
      return { key: view.live === driven ? key : "", report, stored: view.live ? stored : undefined };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { key, report: unreadable(error.message) };
    }
  }
}
