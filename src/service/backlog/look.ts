// Looking at a backlog and steering it, whether or not a service is at work.
import { existsSync } from "node:fs";
import { mergedElsewhere } from "../../core/backlog/decide.ts";
import { apply, type Ledger } from "../../core/backlog/ledger.ts";
import type { Survey } from "../../core/backlog/scene.ts";
import type { Backlog, BacklogRequest } from "../../model/backlog.ts";
import { UserError } from "../../model/errors.ts";
import { exchange } from "../../runs/journal/inbox.ts";
import { currentBranch, type Repository } from "../../system/git/repository.ts";
import { lockOwner } from "../../system/process/lock.ts";
import { type BacklogView, backlogView } from "../../views/backlog/backlog.ts";
import type { Site } from "../site.ts";
import { RunReports } from "./run-reports.ts";
import { Sources } from "./sources.ts";
import { backlogPaths, loadSeen, OwnedBacklog, replayBacklog, type Seen, seenSaver } from "./store.ts";
import { mergedTickets } from "./target.ts";

/** With the tickets as they were last seen. It asks no tracker. Throws a UserError if none have been. */
export function readBacklog(site: Site): BacklogView {
  const seen = requireSeen(site);
  return backlogView(surveyOf(site, seen, replayBacklog(site).ledger), isServed(site), seen.faults);
}

/** The backlog file that was read last, if it is still there. */
export function servedFile(site: Site): string | undefined {
  const file = loadSeen(site)?.backlog.file;
  return file !== undefined && existsSync(file) ? file : undefined;
}

export function isServed(site: Site): boolean {
  return lockOwner(backlogPaths(site).lock) !== undefined;
}

/** Gives the function that reads the sources, as a service would. One that cannot be read keeps its tickets. */
export async function backlogRefresher(site: Site, backlog: Backlog): Promise<() => Promise<void>> {
  const repo = requireRepository(site);
  const into = backlog.into ?? (await currentBranch(repo));
  const merged = into === undefined ? [] : [...(await mergedTickets(repo, into))];
  const sources = await Sources.open(site, backlog);
  return async () => {
    await sources.poll(() => []);
    const { seen } = sources;
    const before = loadSeen(site);
    const stale = (key: string): boolean =>
      !seen.read.includes(key) && backlog.sources.some((each) => each.key === key);
    const tickets = [...seen.tickets, ...(before?.tickets ?? []).filter(({ source }) => stale(source))];
    if (!isServed(site))
      seenSaver(site)({ ...seen, tickets, merged, read: [...seen.read, ...(before?.read ?? []).filter(stale)] });
  };
}

/** Resolves once the request is in the journal; `live` says whether a service acts on it. Throws if it is refused. */
export async function steerBacklog(site: Site, request: BacklogRequest): Promise<{ live: boolean }> {
  // A step could otherwise get its ticket a new budget, by a retry.
  if (site.env.CREW_RUN) throw new UserError("a step of a run may not steer the backlog");
  const seen = requireSeen(site);
  const late = "the request is stored, and is carried out when that process wakes or the backlog is served again";
  return exchange(backlogPaths(site).inbox, JSON.stringify(request), { what: "the backlog", late }, async () => {
    const owned = await OwnedBacklog.take(site);
    if (!(owned instanceof OwnedBacklog)) return owned.owner;
    try {
      owned.readInbox(surveyOf(site, seen, owned.ledger), false);
      return undefined;
    } finally {
      owned.release();
    }
  });
}

export function requireRepository({ repo }: Site): Repository {
  if (repo) return repo;
  throw new UserError("this folder is not in a git repository", "run `git init` and commit your files");
}

function requireSeen(site: Site): Seen {
  const seen = loadSeen(site);
  if (seen) return seen;
  throw new UserError("there is no backlog here", "write backlog.yaml, then: crew serve");
}

export function surveyOf(site: Site, { backlog, tickets, read, merged = [] }: Seen, ledger: Ledger): Survey {
  const byId = new Map(tickets.map((ticket) => [ticket.id, ticket]));
  const survey = {
    ledger,
    backlog,
    now: Date.now(),
    tickets: byId,
    read: new Set(read),
    runOf: new RunReports(site).of,
  };
  // A service would record these first of all.
  for (const event of mergedElsewhere(survey, merged)) apply(ledger, { ...event, at: survey.now });
  return survey;
}
