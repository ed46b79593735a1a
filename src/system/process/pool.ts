// The launchers that wait for a command, and the guard over all that crew has running.
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { forkFor } from "./fork.ts";
import { Launcher } from "./launcher.ts";
import { markOf, newMark } from "./marks.ts";
import { type Dialect, execFor } from "./request.ts";
import type { Child, Launch } from "./starter.ts";
import { now } from "./table.ts";
import { temporaryFolder } from "./temporary.ts";
import { findFamilySync, leaders, signalAll } from "./tree.ts";
import { Watchdog } from "./watchdog.ts";

const MAX_IDLE = 32;
/** A launcher costs more than a new bash, so it does not pay where each command has other settings. */
const MAX_KINDS = 8;

const idle: Launcher[] = [];
const busy = new Set<Launcher>();
/** The kinds of bash that were asked for, and whether they may do as launchers. */
const kinds = new Map<string, boolean>();
let guarded = 0;
let watchdog: Watchdog | undefined;

export async function startFromLauncher(launch: Launch): Promise<Child> {
  const [launcher, dialect] = await launcherFor(launch);
  const family = { mark: launcher.mark, leader: launcher.pid, since: now() };
  return {
    start: (onOutput, onEnd) => launcher.start(dialect, launch.cwd, onOutput, onEnd),
    family(ended) {
      // An interrupted launcher could still be about to start the command.
      if (!ended) launcher.kill();
      return family;
    },
    release(clean) {
      launcher.drain();
      giveBack(launcher, clean);
    },
  };
}

async function launcherFor(launch: Launch): Promise<[Launcher, Dialect]> {
  const fork = forkFor(launch);
  const exec = execFor(launch);
  if (fork && (kinds.get(fork.kind) ?? kinds.size < MAX_KINDS)) {
    // A new launcher does not pay for a single command, if another stands idle.
    const putOff = !kinds.has(fork.kind) && idle.some(({ kind }) => kind === exec.kind);
    const launcher = putOff ? undefined : await takeLauncher(fork).catch(() => undefined);
    kinds.set(fork.kind, putOff || launcher !== undefined);
    if (launcher) return [launcher, fork];
  }
  return [await takeLauncher(exec), exec];
}

/** A launcher that nobody else uses until it is given back. */
async function takeLauncher(dialect: Dialect): Promise<Launcher> {
  const guard = liveWatchdog();
  for (let launcher = takeIdle(dialect); launcher; launcher = takeIdle(dialect)) {
    if (launcher.usable) {
      busy.add(launcher);
      return launcher;
    }
    launcher.close();
  }
  const launcher = new Launcher(dialect, newMark(), `${temporaryFolder(markOf())}/`, () => watchdog?.watch(leaders));
  busy.add(launcher);
  guard.watch(leaders);
  try {
    const fault = await launcher.ready;
    if (fault !== undefined) throw new Error(fault);
    return launcher;
  } catch (error) {
    giveBack(launcher, false);
    throw error;
  }
}

function takeIdle({ kind }: Dialect): Launcher | undefined {
  const at = idle.findLastIndex((launcher) => launcher.kind === kind);
  return at < 0 ? undefined : idle.splice(at, 1)[0];
}

/** Has the session that this shell leads ended if crew exits or dies. Gives the way to call that off. */
export function guardSession(leader: number): () => void {
  guarded++;
  leaders.add(leader);
  liveWatchdog().watch(leaders);
  return () => {
    guarded--;
    leaders.delete(leader);
    watchdog?.watch(leaders);
  };
}

/** Has these real paths removed if crew dies, provided that `guard` is still there. Gives the way to call that off. */
export function removeIfKilled(paths: string[], guard = "/"): () => void {
  return paths.length > 0 ? liveWatchdog().bequeath(paths, guard) : () => {};
}

function liveWatchdog(): Watchdog {
  if (!watchdog) process.once("exit", shutDown);
  if (!watchdog?.alive) {
    watchdog = new Watchdog(markOf(), resolve(tmpdir()));
    watchdog.watch(leaders);
  }
  return watchdog;
}

function giveBack(launcher: Launcher, reusable: boolean): void {
  busy.delete(launcher);
  if (reusable) idle.push(launcher);
  else launcher.close();
  if (idle.length > MAX_IDLE) idle.shift()?.close();
}

/** Kills every child and descendant now, with no grace period. */
export function killEverything(): void {
  if (busy.size === 0 && guarded === 0) return;
  const killed = new Set<number>();
  for (;;) {
    const found = findFamilySync({ mark: markOf() }, new Set([...leaders, ...killed]));
    const fresh = found.filter((pid) => !killed.has(pid));
    if (signalAll(fresh, "SIGKILL") === 0) break;
    for (const pid of fresh) killed.add(pid);
  }
  for (const launcher of idle.splice(0)) launcher.close();
}

function shutDown(): void {
  killEverything();
  for (const launcher of [...idle, ...busy]) launcher.close();
  watchdog?.dismiss();
}
