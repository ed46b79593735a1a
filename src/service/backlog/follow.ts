// The backlog for a front end that looks again and again, with or without a service.
import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { DAY_MS } from "../../core/backlog/ledger.ts";
import type { Survey } from "../../core/backlog/scene.ts";
import type { Backlog } from "../../model/backlog.ts";
import { UserError } from "../../model/errors.ts";
import { type BacklogView, backlogView } from "../../views/backlog/backlog.ts";
import { defaultBacklog, loadBacklog } from "../load/load.ts";
import type { Site } from "../site.ts";
import { backlogRefresher, isServed, servedFile, surveyOf } from "./look.ts";
import { remembering } from "./remembered.ts";
import { RunReports } from "./run-reports.ts";
import { backlogPaths, loadSeen, replayBacklog } from "./store.ts";

const PAUSE_WITHOUT_BACKLOG_MS = 2000;

export class FollowedBacklog {
  /** Why the last refresh failed. */
  fault: unknown;
  readonly #reports: RunReports;
  readonly #seeing = remembering<ReturnType<typeof loadSeen>>();
  readonly #surveying = remembering<Survey>();
  readonly #viewing = remembering<BacklogView>();
  #open: { backlog: Backlog; refresh(): Promise<void> } | undefined;
  #refreshing: Promise<void> = Promise.resolve();
  #nextRefresh = 0;

  constructor(private readonly site: Site) {
    this.#reports = new RunReports(site);
  }

  /** The very same object until something has changed. Undefined if no tickets have been seen. */
  view(): BacklogView | undefined {
    const { site } = this;
    const paths = backlogPaths(site);
    const seen = this.#seeing([stampOf(paths.seen)], () => loadSeen(site));
    if (!seen) return undefined;
    const survey = this.#surveying([seen, stampOf(paths.journal)], () =>
      surveyOf(site, seen, replayBacklog(site).ledger),
    );
    const [now, live, runOf] = [Date.now(), isServed(site), this.#reports.of];
    this.#reports.refresh();
    const runs = this.#reports.inView(survey);
    return this.#viewing([survey, live, Math.floor(now / DAY_MS), ...runs], () =>
      backlogView({ ...survey, now, runOf }, live, seen.faults),
    );
  }

  /** Reads the file and its sources, if no service does and a poll is due. Never rejects. */
  refresh(): Promise<void> {
    if (isServed(this.site)) this.fault = undefined;
    else if (Date.now() >= this.#nextRefresh) {
      this.#nextRefresh = Infinity;
      this.#refreshing = this.#read()
        .catch((error: unknown) => error)
        .then((fault) => {
          this.fault = fault;
          this.#nextRefresh = Date.now() + (this.#open?.backlog.poll ?? PAUSE_WITHOUT_BACKLOG_MS);
        });
    }
    return this.#refreshing;
  }

  async #read(): Promise<void> {
    const { site } = this;
    const path = servedFile(site) ?? defaultBacklog(site.cwd);
    if (path === undefined && !loadSeen(site)) return;
    const { backlog, file } = loadBacklog(path, site);
    if (!backlog) throw new UserError(`${file} has errors`, "see them with: crew lint");
    // A tracker that is kept asks only for what has changed.
    if (!isDeepStrictEqual(backlog, this.#open?.backlog))
      this.#open = { backlog, refresh: await backlogRefresher(site, backlog) };
    await this.#open?.refresh();
  }
}

function stampOf(file: string): string {
  const { ino, size, mtimeMs } = statSync(file, { throwIfNoEntry: false }) ?? {};
  return `${ino} ${size} ${mtimeMs}`;
}
