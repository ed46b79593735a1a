import { setTimeout as sleep } from "node:timers/promises";
import type { State } from "../core/state/state.ts";
import { runPaths } from "../runs/journal/store.ts";
import type { Site } from "../runs/store/site.ts";
import { StoredRun } from "../runs/store/stored.ts";
import { lockOwner } from "../system/process/lock.ts";

const POLL_MS = 25;

/** Resolves when the run's process has let go of it, or sooner if `reached` holds. */
export async function untilStopped(site: Site, id: string, reached?: (state: State) => boolean): Promise<StoredRun> {
  const run = new StoredRun(site, id);
  while (!reached?.(run.state) && isDriven(site, id)) {
    await sleep(POLL_MS);
    run.refresh();
  }
  run.refresh();
  return run;
}

export function isDriven(site: Site, id: string): boolean {
  return lockOwner(runPaths(site.store, id).lock) !== undefined;
}
