import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn, remove, statOf } from "../../system/git/files.ts";
import { capture } from "../../system/process/capture.ts";
import { acquireLock, lockOwner } from "../../system/process/lock.ts";
import { toolPath } from "../../system/process/watchdog.ts";
import { readState } from "./slot-state.ts";

export interface SlotInfo {
  path: string;
  bytes: number;
  usedAt: number;
  /** "interrupted": its owner died, and its edits are not under a ref yet. */
  status: "idle" | "busy" | "interrupted";
}

const DAY_MS = 24 * 60 * 60_000;
const MAX_AGE_MS = 14 * DAY_MS;
const MAX_BYTES = 10 * 2 ** 30;
const MAX_SLOTS = 32;

/** Most recently used first. */
export async function describeSlots(paths: string[]): Promise<SlotInfo[]> {
  const slots: SlotInfo[] = [];
  for (const path of paths) {
    const state = readState(path);
    const { stdout } = await capture(["du", "-sk", path], { cwd: "/", env: { PATH: toolPath() } });
    const status = lockOwner(path) ? "busy" : state?.tenancy?.rescueRef ? "interrupted" : "idle";
    slots.push({
      path,
      bytes: (Number.parseInt(stdout.toString(), 10) || 0) * 1024,
      usedAt: state?.usedAt ?? 0,
      status,
    });
  }
  return slots.sort((a, b) => b.usedAt - a.usedAt);
}

/** Keeps one repository's most recently used slots, as far as the bounds allow and at least one that is not old. */
export async function pruneSlots(paths: string[], { all = false } = {}): Promise<SlotInfo[]> {
  let bytes = 0;
  const surplus = (await describeSlots(paths)).filter((slot, index) => {
    bytes += slot.bytes;
    const beyond = Date.now() - slot.usedAt > MAX_AGE_MS || index >= MAX_SLOTS || (index > 0 && bytes > MAX_BYTES);
    return slot.status !== "busy" && (all || beyond);
  });
  return surplus.filter(({ path }) => removeSlot(path));
}

function removeSlot(path: string): boolean {
  const taken = acquireLock(path);
  if (!("lock" in taken)) return false;
  try {
    if (readState(path)?.tenancy?.rescueRef) return false;
    // The state goes first, so that a half-removed slot is rebuilt, and the lock last, in one step.
    remove(join(path, "state.json"));
    for (const name of namesIn(path)) if (name !== "lock") remove(join(path, name));
    const doomed = `${path}.removed`;
    remove(doomed);
    renameSync(path, doomed);
    remove(doomed);
    return true;
  } finally {
    taken.lock.release();
  }
}

/** Once a day, applies the bounds to the pools of all repositories, so that one no longer used does not linger. */
export async function tidyOccasionally(checkouts: string): Promise<void> {
  const stamp = join(checkouts, "tidied");
  const last = statOf(stamp)?.mtimeMs;
  if (!statOf(checkouts) || (last && Date.now() - last < DAY_MS)) return;
  writeFileSync(stamp, new Date().toISOString());
  if (!last) return;
  for (const pool of namesIn(checkouts)) await pruneSlots(slotsIn(join(checkouts, pool)));
}

export function slotsIn(pool: string): string[] {
  return namesIn(pool).flatMap((name) => (/^\d+$/.test(name) ? [join(pool, name)] : []));
}
