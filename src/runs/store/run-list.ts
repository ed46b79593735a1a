// What lists and reports say of a run. It is cached in the run's folder, so that listing replays no journal twice.

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isFault } from "../../core/expressions/faults.ts";
import { goalOf } from "../../core/jobs/actions.ts";
import type { State } from "../../core/state/state.ts";
import { newTurn } from "../../core/state/turn.ts";
import { lockOwner } from "../../system/process/lock.ts";
import { runPaths } from "../journal/store.ts";
import type { Site } from "./site.ts";
import { StoredRun } from "./stored.ts";
import { newWorld } from "./world.ts";

/** What `make` gives for the run as it stands, kept as `<name>.json` in its folder. */
export function cachedOf<T>(
  site: Pick<Site, "store">,
  id: string,
  name: string,
  version: number,
  make: (run: StoredRun, live: boolean) => T,
): T {
  const paths = runPaths(site.store, id);
  // Both are looked at before the journal is read, so a value is never older than its key.
  const live = lockOwner(paths.lock) !== undefined;
  const { size, mtimeMs } = statSync(paths.journal);
  const key = [version, size, mtimeMs, statSync(paths.manifest).mtimeMs, live].join();
  const file = join(paths.folder, `${name}.json`);
  try {
    const cached: { key: string; value: T } = JSON.parse(readFileSync(file, "utf8"));
    if (cached.key === key) return cached.value;
  } catch {
    // It is missing or half written, and is made again.
  }
  const value = make(new StoredRun(site, id), live);
  try {
    writeFileSync(file, JSON.stringify({ key, value }));
  } catch {
    // A store that cannot be written to can still be listed.
  }
  return value;
}

/** Rendered with no environment, so that nothing of the reader's ends up in the cache. */
export function goalText(state: State, folder: string): string {
  const world = newWorld({ env: {}, folder, root: state.manifest.root });
  try {
    return goalOf(newTurn(state, world), state.root.scope).trim();
  } catch (error) {
    if (isFault(error)) return "";
    throw error;
  }
}
