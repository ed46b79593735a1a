// A lock that is either shared or held alone, first come first served. It is a folder of tickets: folders named after
// their place in the line and their owner. One who shares waits for those ahead who want to be alone, and those wait
// for everybody ahead.
import { existsSync, mkdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "./files.ts";
import { type Identity, ownIdentity } from "./identity.ts";
import { batonOf, isAlive, list, ownerOf, startHeartbeat } from "./lock.ts";
import { hasProcfs } from "./procfs.ts";
import { tableFromPs } from "./ps.ts";
import { stopLeftovers } from "./run.ts";
import { tableFromProcfs } from "./table.ts";

/**
 * Names the tickets under which a command runs. A crew that the command starts would wait for its own ancestor, so it
 * forms a line inside that ticket.
 */
export const TICKETS = "CREW_GATE_TICKETS";

export interface Place {
  /** For `TICKETS`. */
  ticket: string;
  /** Gives the place up, and says whether nobody else held the lock at any moment of it. */
  leave(): boolean;
}

export interface Wish {
  alone: boolean;
  signal: AbortSignal;
  /** It has to wait for a ticket of this process. */
  onWait(owner: Identity): void;
}

interface Ticket {
  name: string;
  number: number;
  alone: boolean;
  owner: Identity;
}

/** Left in a ticket by whoever comes to share the lock with it. */
const JOINED = "joined";
const POLL_MS = 20;
/** Looking a process up may mean running `ps`. */
const POLLS_PER_LOOKUP = 25;

/** This process's tickets by name, each with those who wait for it. */
const own = new Map<string, Set<() => void>>();
let serial = 0;

/** Waits for the lock `folder`. Undefined if the signal ended the wait. */
export async function standInLine(folder: string, { alone, signal, onWait }: Wish): Promise<Place | undefined> {
  const line = await innermost(folder);
  const name = draw(line, alone);
  const path = join(line, name);
  const heartbeat = startHeartbeat(path);
  const waiters = new Set<() => void>();
  own.set(name, waiters);
  const leave = (): boolean => {
    clearInterval(heartbeat);
    own.delete(name);
    for (const wake of waiters) wake();
    const joined = existsSync(join(path, JOINED));
    discard(path);
    return !joined;
  };
  try {
    while (!signal.aborted) {
      const ahead = ticketsIn(line).filter((ticket) => ticket.name < name);
      const dead = ahead.find((ticket) => isDead(line, ticket));
      const blocker = ahead.findLast((ticket) => alone || ticket.alone);
      if (dead) {
        await stopLeftovers(dead.owner);
        discard(join(line, dead.name));
      } else if (blocker) {
        onWait(blocker.owner);
        await departure(line, blocker, signal);
      } else {
        const company = ahead.filter((ticket) => tellJoined(join(line, ticket.name)));
        return { ticket: name, leave: () => leave() && company.length === 0 };
      }
    }
  } catch (error) {
    leave();
    throw error;
  }
  leave();
  return undefined;
}

/** A ticket counts only if it is the last once it is there, so none can appear ahead of one that already counts. */
function draw(line: string, alone: boolean): string {
  for (;;) {
    const number = String((ticketsIn(line).at(-1)?.number ?? 0) + 1).padStart(12, "0");
    const name = `${number}-${alone ? "alone" : "shared"}-${++serial}-${batonOf(ownIdentity())}`;
    mkdirSync(join(line, name), { recursive: true });
    if (ticketsIn(line).at(-1)?.name === name) return name;
    discard(join(line, name));
  }
}

function ticketsIn(line: string): Ticket[] {
  return list(line).flatMap((name) => {
    const [, number, mode, baton = ""] = /^(\d{12})-(alone|shared)-\d+-(.*)$/.exec(name) ?? [];
    const owner = ownerOf(baton);
    return owner ? { name, number: Number(number), alone: mode === "alone", owner } : [];
  });
}

function isDead(line: string, { name, owner }: Ticket): boolean {
  return !own.has(name) && !isAlive(owner, join(line, name));
}

/** Resolves when the ticket may have gone or died. */
async function departure(line: string, { name }: Ticket, signal: AbortSignal): Promise<void> {
  const waiters = own.get(name);
  if (waiters)
    return new Promise((resolve) => {
      const wake = (): void => {
        signal.removeEventListener("abort", wake);
        resolve();
      };
      signal.addEventListener("abort", wake);
      waiters.add(wake);
    });
  for (let polls = 0; polls < POLLS_PER_LOOKUP && !signal.aborted && existsSync(join(line, name)); polls++)
    await sleep(POLL_MS);
}

/** False if its owner has left meanwhile. */
function tellJoined(ticket: string): boolean {
  try {
    writeFileSync(join(ticket, JOINED), "");
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOENT") return false;
    throw error;
  }
}

function discard(ticket: string): void {
  try {
    rmdirSync(ticket);
  } catch {
    rmSync(ticket, { recursive: true, force: true, maxRetries: 3, retryDelay: 1 });
  }
}

async function innermost(line: string): Promise<string> {
  for (const { name } of ticketsIn(line)) {
    if (own.has(name)) continue;
    inherited ??= ancestralEnvironments();
    if ((await inherited).includes(name)) return innermost(join(line, name));
  }
  return line;
}

let inherited: Promise<string> | undefined;

/** A test suite often starts programs with a clean environment, so those of the processes above count too. */
async function ancestralEnvironments(): Promise<string> {
  const table = new Map((hasProcfs ? tableFromProcfs() : await tableFromPs()).map((entry) => [entry.pid, entry]));
  let text = process.env[TICKETS] ?? "";
  for (let entry = table.get(process.ppid); entry && table.delete(entry.pid); entry = table.get(entry.parent))
    text += entry.environment();
  return text;
}
