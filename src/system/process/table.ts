import { existsSync, openSync, readdirSync, readSync } from "node:fs";
import { hasProcfs, readProc, readStat } from "./procfs.ts";
import { uptime } from "./uptime.ts";

export interface ProcessEntry {
  pid: number;
  parent: number;
  /** The leader of its session, or with `ps` of its process group. */
  leader: number;
  environment(): string;
  /** See `tagOf`. */
  tag?(): string;
}

/** A point in the order in which the system hands out pids. */
export interface Moment {
  pid: number;
  time: number;
}

/** Pids cannot go all the way round in this time. */
const RECENT_MS = 1000;
const MAX_PROBES = 256;
const MAX_CATCH_UPS = 4;

export function now(): Moment {
  return { pid: lastPid(), time: uptime() };
}

let next: { since: Moment; table: Promise<ProcessEntry[]> } | undefined;

/** A table made after this call. Commands that end together share one, since each would look at the others' pids. */
export function sharedTableFromProcfs(since: Moment): Promise<ProcessEntry[]> {
  const shared = next ?? {
    since,
    table: new Promise(setImmediate).then((): ProcessEntry[] => {
      next = undefined;
      return tableFromProcfs(shared.since);
    }),
  };
  if (since.time < shared.since.time) shared.since = since;
  next = shared;
  return shared.table;
}

/** Live processes, including at least all those created after `since`. */
export function tableFromProcfs(since?: Moment): ProcessEntry[] {
  const entries: ProcessEntry[] = [];
  let from = since && uptime() - since.time < RECENT_MS ? since.pid : 0;
  let to = lastPid();
  // A daemon forks and exits while we look, so we go on to the pids that appeared meanwhile.
  for (let round = 0; round <= MAX_CATCH_UPS; round++) {
    for (const pid of pidsBetween(from, to)) {
      const stat = readStat(pid);
      if (!stat || (since && Number(stat.start) < ownStart())) continue;
      const { parent, session: leader } = stat;
      entries.push({ pid, parent, leader, environment: () => environmentOf(pid), tag: () => lockLimitOf(pid) });
    }
    [from, to] = [to, lastPid()];
    if (from === to) break;
  }
  return entries;
}

let started: number | undefined;

function ownStart(): number {
  started ??= Number(readStat(process.pid)?.start);
  return started;
}

let loadavg: number | undefined;
const line = Buffer.allocUnsafeSlow(128);

/** 0 where the system does not tell. It is asked three times for each command, so the file stays open. */
function lastPid(): number {
  if (!hasProcfs) return 0;
  try {
    loadavg ??= openSync("/proc/loadavg", "r");
    return Number(line.toString("latin1", 0, readSync(loadavg, line, 0, line.length, 0)).split(" ")[4]) || 0;
  } catch {
    return 0;
  }
}

function pidsBetween(from: number, to: number): number[] {
  const known = from > 0 && from <= to;
  if (!known || to - from > MAX_PROBES) {
    return readdirSync("/proc")
      .map(Number)
      .filter((pid) => pid > (known ? from : 0));
  }
  const pids = [];
  for (let pid = from + 1; pid <= to; pid++) if (existsSync(`/proc/${pid}`)) pids.push(pid);
  return pids;
}

function environmentOf(pid: number): string {
  const path = `/proc/${pid}/environ`;
  const environment = readProc(path);
  if (environment !== "") return environment ?? "";
  const deadline = uptime() + 100;
  while (readStat(pid)?.loading && uptime() < deadline) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2);
  }
  return readProc(path) ?? "";
}

function lockLimitOf(pid: number): string {
  return /^Max file locks +(\d+)/m.exec(readProc(`/proc/${pid}/limits`) ?? "")?.[1] ?? "";
}
