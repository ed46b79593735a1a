// A lock is a folder holding one empty file, the baton, which is named "free" or after its owner. It changes hands
// only by rename, so of any number of contenders for a free lock or a dead owner's lock exactly one succeeds.
import { mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "./files.ts";
import { type Identity, isRunning, ownIdentity } from "./identity.ts";

export type { Identity };

export interface Lock {
  release(): void;
  /** A file that is there until the lock is released or taken over. */
  baton: string;
  /** An owner that died without releasing. */
  previous?: Identity;
}

const FREE = "free";
/** An owner on another host or in another container cannot be looked up, so owners show that they are alive. */
const HEARTBEAT_MS = 5000;
const SILENCE_MS = 20_000;

/** The locks that this process holds, each with what has to end before it is released. */
const holdings = new Set<{ dir: string; works: Promise<unknown>[] }>();

/** Takes the lock `dir/lock`, creating `dir` if need be, or says who has it. */
export function acquireLock(dir: string): { lock: Lock } | { owner: Identity } {
  const folder = join(dir, "lock");
  const mine = join(folder, batonOf(ownIdentity()));
  for (;;) {
    const names = list(folder);
    const owner = liveOwner(folder, names);
    if (owner) return { owner };
    const baton = names.find((name) => name === FREE || ownerOf(name));
    // Copying one lock over another leaves spare batons.
    for (const name of names) if (name !== baton) rmSync(join(folder, name), { recursive: true, force: true });
    if (baton === undefined) create(folder);
    else if (take(join(folder, baton), mine)) return { lock: hold(mine, join(folder, FREE), ownerOf(baton)) };
  }
}

/** This process's locks on the folders above `path` stay taken until `work` has ended, even if they are released. */
export function keepLocked(path: string, work: Promise<unknown>): void {
  for (const { dir, works } of holdings)
    unlessRemoved(() => {
      if (realpathSync(path).startsWith(`${realpathSync(dir)}/`)) works.push(work);
    });
}

/** The lock's owner, if it is alive. Writes nothing. */
export function lockOwner(dir: string): Identity | undefined {
  const folder = join(dir, "lock");
  return liveOwner(folder, list(folder));
}

function liveOwner(folder: string, names: string[]): Identity | undefined {
  for (const name of names) {
    const owner = ownerOf(name);
    if (owner && isAlive(owner, join(folder, name))) return owner;
  }
  return undefined;
}

/** `path` is where the owner shows its heartbeat. */
export function isAlive(owner: Identity, path: string): boolean {
  if (isRunning(owner)) return true;
  if (owner.host === ownIdentity().host) return false;
  const heard = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.abs(Date.now() - heard) < SILENCE_MS;
}

export function startHeartbeat(path: string): NodeJS.Timeout {
  return setInterval(() => unlessRemoved(() => touch(path)), HEARTBEAT_MS).unref();
}

function create(folder: string): void {
  const draft = `${folder}.${batonOf(ownIdentity())}`;
  mkdirSync(draft, { recursive: true });
  try {
    writeFileSync(join(draft, FREE), "");
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (errorCode(error) !== "ENOTEMPTY" && errorCode(error) !== "EEXIST") throw error;
  }
}

function take(baton: string, mine: string): boolean {
  try {
    touch(baton);
    renameSync(baton, mine);
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOENT") return false;
    throw error;
  }
}

function hold(mine: string, free: string, previous: Identity | undefined): Lock {
  let held = true;
  const heartbeat = startHeartbeat(mine);
  const works: Promise<unknown>[] = [];
  const holding = { dir: dirname(dirname(mine)), works };
  holdings.add(holding);
  const giveUp = (): void => {
    clearInterval(heartbeat);
    holdings.delete(holding);
    unlessRemoved(() => renameSync(mine, free));
  };
  const release = (): void => {
    if (!held) return;
    held = false;
    if (works.length === 0) giveUp();
    else void Promise.allSettled(works).then(giveUp);
  };
  return { release, baton: mine, ...(previous && { previous }) };
}

function unlessRemoved(action: () => void): void {
  try {
    action();
  } catch {
    // The folder went with what it guarded, or the disk refuses; the lock then ends with this process.
  }
}

function touch(path: string): void {
  const now = new Date();
  utimesSync(path, now, now);
}

export function list(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (errorCode(error) === "ENOENT") return [];
    throw error;
  }
}

export function batonOf({ pid, start, host }: Identity): string {
  return `${pid}@${start}@${host.replaceAll("/", "_")}`;
}

export function ownerOf(baton: string): Identity | undefined {
  const [, pid, start = "", host = ""] = /^(\d+)@([^@]*)@(.*)$/.exec(baton) ?? [];
  return pid ? { pid: Number(pid), start, host } : undefined;
}
