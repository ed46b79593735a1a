import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { Launcher } from "./launcher.ts";
import { launcherMark, markOf } from "./marks.ts";
import { temporaryFolder } from "./temporary.ts";
import { findFamilySync, launcherPids, signalAll } from "./tree.ts";
import { Watchdog } from "./watchdog.ts";

const MAX_IDLE = 32;

const idle: Launcher[] = [];
const busy = new Set<Launcher>();
let watchdog: Watchdog | undefined;
let launched = 0;

/** A launcher that nobody else uses until it is given back. */
export async function takeLauncher(): Promise<Launcher> {
  const guard = liveWatchdog();
  for (let launcher = idle.pop(); launcher; launcher = idle.pop()) {
    if (launcher.usable) {
      busy.add(launcher);
      return launcher;
    }
    launcher.close();
  }
  const launcher = new Launcher(launcherMark(++launched), `${temporaryFolder(markOf())}/`, () =>
    watchdog?.watch(launcherPids),
  );
  busy.add(launcher);
  guard.watch(launcherPids);
  try {
    const fault = await launcher.ready;
    if (fault !== undefined) throw new Error(fault);
    return launcher;
  } catch (error) {
    giveBack(launcher, false);
    throw error;
  }
}

/** Has these real paths removed if crew dies, provided that `guard` is still there. Gives the way to call that off. */
export function removeIfKilled(paths: string[], guard = "/"): () => void {
  return paths.length > 0 ? liveWatchdog().bequeath(paths, guard) : () => {};
}

function liveWatchdog(): Watchdog {
  if (!watchdog) process.once("exit", shutDown);
  if (!watchdog?.alive) {
    watchdog = new Watchdog(markOf(), resolve(tmpdir()));
    watchdog.watch(launcherPids);
  }
  return watchdog;
}

export function giveBack(launcher: Launcher, reusable: boolean): void {
  busy.delete(launcher);
  if (reusable && idle.length < MAX_IDLE) idle.push(launcher);
  else launcher.close();
}

/** Kills every child and descendant now, with no grace period. */
export function killEverything(): void {
  if (busy.size === 0) return;
  const killed = new Set<number>();
  for (;;) {
    const found = findFamilySync({ mark: markOf() }, new Set([...launcherPids, ...killed]));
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
