import { setTimeout as sleep } from "node:timers/promises";
import type { State } from "../core/state.ts";
import { runPaths } from "../journal/store.ts";
import { lockOwner } from "../process/lock.ts";
import type { Site } from "../runtime/site.ts";
import { StoredRun } from "../runtime/stored.ts";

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
