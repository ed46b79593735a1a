import { setTimeout as sleep } from "node:timers/promises";
import { runPaths } from "../runs/journal/store.ts";
import { StoredRun } from "../runs/store/stored.ts";
import { lockOwner } from "../system/process/lock.ts";
import type { Site } from "./site.ts";

const POLL_MS = 25;

/** Resolves when the run's process has let go of it, or sooner if `step` has ended. */
export async function untilStopped(site: Site, id: string, step?: string): Promise<StoredRun> {
  const run = new StoredRun(site, id);
  const open = (): boolean => step === undefined || (run.state.nodes.get(step)?.phase.name ?? "ended") !== "ended";
  while (open() && isDriven(site, id)) {
    await sleep(POLL_MS);
    run.refresh();
  }
  run.refresh();
  return run;
}

export function isDriven(site: Site, id: string): boolean {
  return lockOwner(runPaths(site.store, id).lock) !== undefined;
}
