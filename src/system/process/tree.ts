import { setTimeout as sleep } from "node:timers/promises";
import { tagOf } from "./marks.ts";
import { hasProcfs } from "./procfs.ts";
import { tableFromPs, tableFromPsSync } from "./ps.ts";
import { type Moment, type ProcessEntry, sharedTableFromProcfs, tableFromProcfs } from "./table.ts";
import { uptime } from "./uptime.ts";

/** The ways to recognise what a command started. Each catches processes that slip past the others. */
export interface Family {
  mark: string;
  /** The shell that leads the session, and is not itself a member. */
  leader?: number;
  since?: Moment;
}

/** The shells that lead our sessions. A process in one belongs to no other, which saves reading its environment. */
export const leaders = new Set<number>();

/** How long to wait for a process that SIGKILL does not end: one stuck in the kernel. */
const KILL_WAIT_MS = 2000;

/** The live members of a family. `known` are members that were found before. */
export async function findFamily(family: Family, known: ReadonlySet<number> = new Set()): Promise<number[]> {
  if (!hasProcfs) return membersOf(family, known, await tableFromPs());
  return membersOf(family, known, family.since ? await sharedTableFromProcfs(family.since) : tableFromProcfs());
}

export function findFamilySync(family: Family, known: ReadonlySet<number>): number[] {
  return membersOf(family, known, hasProcfs ? tableFromProcfs(family.since) : tableFromPsSync());
}

function membersOf({ mark, leader: own }: Family, known: ReadonlySet<number>, table: ProcessEntry[]): number[] {
  const entries = table.filter(
    ({ pid, leader }) => pid !== process.pid && pid !== own && (!own || leader === own || !leaders.has(leader)),
  );
  const belongs = (entry: ProcessEntry): boolean =>
    entry.leader === own ||
    known.has(entry.pid) ||
    entry.tag?.().startsWith(tagOf(mark)) ||
    entry.environment().includes(mark);
  const members = new Set(entries.filter(belongs).map((entry) => entry.pid));
  for (let size = 0; size < members.size; ) {
    size = members.size;
    for (const { pid, parent, leader } of entries) if (members.has(parent) || members.has(leader)) members.add(pid);
  }
  return [...members];
}

/** Sends `signal` to `members`, and after the grace period SIGKILL to all that is left of the family. */
export async function stopFamily(
  family: Family,
  members: number[],
  graceMs: number,
  signal: NodeJS.Signals = "SIGTERM",
): Promise<void> {
  const deadline = uptime() + graceMs;
  signalAll(members, signal);
  // A stopped process acts on it only once it runs.
  signalAll(members, "SIGCONT");
  let alive = members;
  for (let pause = 1; uptime() < deadline + KILL_WAIT_MS; pause = Math.min(pause * 2, 50)) {
    await sleep(pause);
    alive = await findFamily(family, new Set(alive));
    if (alive.length === 0) return;
    if (uptime() >= deadline && signalAll(alive, "SIGKILL") === 0) return;
  }
}

/** Returns how many took the signal. The rest are gone, or run as another user. */
export function signalAll(pids: Iterable<number>, signal: NodeJS.Signals): number {
  let reached = 0;
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
      reached++;
    } catch {}
  }
  return reached;
}
