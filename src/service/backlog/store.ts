// A repository's one backlog journal. It has the records, lock and inbox of a run.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { BacklogEvent, BacklogEventBody, Delivered } from "../../core/backlog/events.ts";
import { apply, type Ledger, newLedger } from "../../core/backlog/ledger.ts";
import { checkBacklogRequest } from "../../core/backlog/requests.ts";
import type { Listed, Survey } from "../../core/backlog/scene.ts";
import type { Backlog } from "../../model/backlog.ts";
import { hintOf, messageOf, UserError } from "../../model/errors.ts";
import type { Acknowledgement } from "../../model/request.ts";
import { acknowledge, openRequests } from "../../runs/journal/inbox.ts";
import { decodeRecords } from "../../runs/journal/records.ts";
import { JournalWriter } from "../../runs/journal/writer.ts";
import { findSecrets } from "../../secrets/secrets.ts";
import { errorCode, readChunk, writeAtomically } from "../../system/process/files.ts";
import { acquireLock, type Identity, type Lock } from "../../system/process/lock.ts";
import { stopLeftovers } from "../../system/process/run.ts";
import type { Site } from "../site.ts";

/** The fields that hold what people or programs wrote. */
const PROSE = new Set(["text", "title", "reason", "evidence", "reply", "refusal", "faults"]);

/** The file and the tickets as they were last read, for those who only look. */
export interface Seen {
  backlog: Backlog;
  tickets: Listed[];
  read: string[];
  faults: string[];
  /** What the branch's history says was merged, where no service has recorded that yet. */
  merged?: [string, Delivered][];
}

export function backlogPaths({ store }: Site): Record<"folder" | "journal" | "lock" | "inbox" | "seen", string> {
  const folder = join(store, "backlog");
  const [journal, lock, inbox] = [join(folder, "journal.jsonl"), join(folder, "owner"), join(folder, "requests")];
  return { folder, journal, lock, inbox, seen: join(folder, "seen.json") };
}

export function replayBacklog(site: Site): { ledger: Ledger; length: number } {
  const { journal } = backlogPaths(site);
  const ledger = newLedger();
  try {
    const { events, length } = decodeRecords<BacklogEvent>(readChunk(journal, 0, Infinity));
    for (const event of events) apply(ledger, event);
    return { ledger, length };
  } catch (error) {
    throw new UserError(
      `the backlog cannot be read: ${journal}: ${messageOf(error)}`,
      "nothing was changed. Restore that file. Without it, open tickets that crew has not merged are run again",
    );
  }
}

export function loadSeen(site: Site): Seen | undefined {
  try {
    return JSON.parse(readFileSync(backlogPaths(site).seen, "utf8"));
  } catch (error) {
    // It is only a copy, which the next look at the sources makes again.
    if (error instanceof SyntaxError || errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Gives the function that stores what has been seen, if that has changed. */
export function seenSaver(site: Site): (seen: Seen) => void {
  const { folder, seen: file } = backlogPaths(site);
  const masked = maskerFor(site);
  let saved = "";
  return (seen) => {
    const brief = { ...seen, tickets: seen.tickets.map((ticket) => ({ ...ticket, text: "", commands: [] })) };
    const json = JSON.stringify(brief);
    if (json === saved) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeAtomically(file, masked(brief));
    saved = json;
  };
}

function maskerFor({ env }: Site): (value: object) => string {
  const { mask } = findSecrets(env, []);
  const hidden = (value: unknown): unknown =>
    typeof value === "string" ? mask(value) : Array.isArray(value) ? value.map(hidden) : value;
  return (value) => JSON.stringify(value, (key, each) => (PROSE.has(key) ? hidden(each) : each));
}

/** The backlog of a process that holds its lock, and so may append. */
export class OwnedBacklog {
  readonly ledger: Ledger;
  readonly #journal: JournalWriter;
  readonly #masked: (value: object) => string;

  static async take(site: Site): Promise<OwnedBacklog | { owner: Identity }> {
    const paths = backlogPaths(site);
    mkdirSync(paths.folder, { recursive: true, mode: 0o700 });
    const taken = acquireLock(paths.lock);
    if ("owner" in taken) return taken;
    try {
      if (taken.lock.previous) await stopLeftovers(taken.lock.previous);
      return new OwnedBacklog(site, taken.lock);
    } catch (error) {
      taken.lock.release();
      throw error;
    }
  }

  private constructor(
    private readonly site: Site,
    private readonly lock: Lock,
  ) {
    const { ledger, length } = replayBacklog(site);
    this.ledger = ledger;
    this.#journal = new JournalWriter(backlogPaths(site).journal, ledger.records, length);
    this.#masked = maskerFor(site);
  }

  /** Applies an event. It is on disk only after `flush`, so no effect may come before that. */
  record(body: BacklogEventBody): void {
    const json = this.#masked({ ...body, at: Date.now() });
    apply(this.ledger, JSON.parse(json));
    this.#journal.append(json);
  }

  flush(): void {
    this.#journal.flush();
  }

  /** Carries out the requests that wait, each exactly once. */
  readInbox(survey: Survey, live: boolean): void {
    const { inbox } = backlogPaths(this.site);
    for (const { id, json } of openRequests(inbox)) {
      let answer: Acknowledgement = { ok: true };
      try {
        if (!this.ledger.requests.has(id)) this.record({ ...checkBacklogRequest(survey, JSON.parse(json)), inbox: id });
      } catch (error) {
        answer = { ok: false, message: messageOf(error), hint: hintOf(error) };
      }
      this.flush();
      acknowledge(inbox, id, { ...answer, live });
    }
  }

  release(): void {
    this.#journal.close();
    this.lock.release();
  }
}
