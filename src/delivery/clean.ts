// `crew clean`: first a plan that can be shown, then its removal.
import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { openPool } from "../jobs/workspace/pool.ts";
import { pruneSlots } from "../jobs/workspace/prune.ts";
import { runRefs } from "../model/run.ts";
import { RUN_ID, runIds, runPaths } from "../runs/journal/store.ts";
import type { Site } from "../runs/store/site.ts";
import { namesIn, remove, statOf } from "../system/git/files.ts";
import { deleteRefs, forEachRef } from "../system/git/refs.ts";
import { acquireLock, lockOwner } from "../system/process/lock.ts";
import { stopLeftovers } from "../system/process/run.ts";
import { assess, lastActive, type Remains } from "./clean-runs.ts";

export interface CleanOptions {
  /** Only these runs, and no checkout. */
  runs?: string[];
  /** Milliseconds. */
  olderThan?: number;
  force?: boolean;
  /** Why something else still needs a run, if it does. */
  neededFor?(run: string): string | undefined;
}

export interface Removal {
  kind: "checkout" | "scratch" | "run";
  /** A path, or a run's id. */
  name: string;
  bytes: number;
  /** Of a run: the branch and refs that go with it. */
  refs?: string[];
  /** What is lost with it, under `force`. */
  loses?: string;
}

export interface Kept {
  run: string;
  reason: string;
  /** Those that keep edits which never landed. */
  refs: string[];
  /** `force` would remove it. */
  forceable: boolean;
}

export interface CleanPlan {
  removals: Removal[];
  kept: Kept[];
  /** Gives what did go: whatever came into use since the plan was made stays. */
  carryOut(): Promise<Removal[]>;
}

type Remover = () => Promise<boolean>;

/** Scratch files that name no run of this repository may be in use by another's. */
const ABANDONED_MS = 7 * 24 * 60 * 60_000;

/** Removes nothing. It does save the edits that a killed run left in its checkouts, under that run's refs. */
export async function planClean(site: Site, options: CleanOptions): Promise<CleanPlan> {
  const { runs, olderThan, force, neededFor } = options;
  const isOld = (time: number): boolean => olderThan === undefined || Date.now() - time >= olderThan;
  const removers = new Map<Removal, Remover>();
  const kept: Kept[] = [];

  const pool = site.repo && openPool(site.repo, site.home);
  // On a full disk the edits cannot be saved until this has made room. Their checkouts are not idle, so they stay.
  const saved = await pool?.rescue().then(
    () => true,
    () => false,
  );
  for (const { path, bytes, status, usedAt } of runs || !pool ? [] : await pool.list()) {
    if (status !== "idle" || !isOld(usedAt)) continue;
    const removeSlot = async (): Promise<boolean> => (await pruneSlots([path], { all: true })).length > 0;
    removers.set({ kind: "checkout", name: path, bytes }, removeSlot);
  }

  const all = await remainsIn(site);
  for (const path of scratchFolders(site)) {
    const id = /\/(\d{8}-\d{6}-\w{5})-[^/]*$/.exec(path)?.[1] ?? "";
    const changedAt = statOf(path)?.mtimeMs ?? 0;
    const idle = (): boolean =>
      all.has(id) ? !lockOwner(runPaths(site.store, id).lock) : Date.now() - changedAt > ABANDONED_MS;
    if (!idle() || !isOld(changedAt) || runs?.includes(id) === false) continue;
    removers.set({ kind: "scratch", name: path, bytes: sizeOf(path) }, async () => {
      if (idle()) remove(path);
      return !existsSync(path);
    });
  }

  for (const remains of all.values()) {
    const { id, refs } = remains;
    const seenAt = lastActive(site, id);
    if (runs?.includes(id) === false || !isOld(seenAt)) continue;
    const assessment = await assess(site, remains);
    const { precious = neededFor?.(id), onlyRecord, unlanded } = assessment;
    const unsaved = saved === false && precious ? "edits in a checkout could not be saved yet" : undefined;
    const inUse = assessment.inUse ?? unsaved;
    const unasked = onlyRecord && !runs && olderThan === undefined;
    const reason = precious ?? (unasked ? "its record is its only result (name it, or give --older-than)" : undefined);
    if (inUse ?? (reason && !force)) {
      kept.push({ run: id, reason: inUse ?? reason ?? "", refs: unlanded, forceable: !inUse });
      continue;
    }
    const spared = force ? [] : unlanded;
    const edits = "edits that never landed";
    if (spared.length > 0) kept.push({ run: id, reason: `these refs keep ${edits}`, refs: spared, forceable: true });
    const { folder } = runPaths(site.store, id);
    const doomed = [...refs.keys()].filter((ref) => !spared.includes(ref));
    if (doomed.length === 0 && !existsSync(folder)) continue;
    const loses = precious ?? (unlanded.length > spared.length ? `it has ${edits}` : undefined);
    const removal: Removal = { kind: "run", name: id, bytes: sizeOf(folder), refs: doomed, loses };
    removers.set(removal, () => removeRun(site, remains, doomed, seenAt));
  }

  const carryOut = async (): Promise<Removal[]> => {
    const removed: Removal[] = [];
    for (const [removal, remover] of removers) if (await remover()) removed.push(removal);
    return removed;
  };
  return { removals: [...removers.keys()], kept, carryOut };
}

/** Every run that has a record, a ref or a branch here, by id. */
export async function remainsIn(site: Site, only?: string): Promise<Map<string, Remains>> {
  const all = new Map<string, Remains>();
  for (const id of only ? [only] : runIds(site.store)) all.set(id, { id, refs: new Map() });
  const patterns = only ? [runRefs(only), `refs/heads/crew/${only}`] : ["refs/crew/", "refs/heads/crew/"];
  for (const [ref, commit] of site.repo ? await forEachRef(site.repo, patterns) : []) {
    const id = /^refs\/(?:heads\/crew\/([^/]+)$|crew\/([^/]+)\/)/.exec(ref)?.findLast(Boolean) ?? "";
    if (!RUN_ID.test(id)) continue;
    const remains = all.get(id) ?? { id, refs: new Map() };
    all.set(id, remains);
    remains.refs.set(ref, commit);
  }
  return all;
}

async function removeRun(site: Site, remains: Remains, refs: string[], seenAt: number): Promise<boolean> {
  const { id } = remains;
  const { folder, lock } = runPaths(site.store, id);
  const taken = existsSync(folder) ? acquireLock(lock) : undefined;
  if (taken && "owner" in taken) return false;
  try {
    if (taken?.lock.previous) await stopLeftovers(taken.lock.previous);
    const now = (await remainsIn(site, id)).get(id);
    if (lastActive(site, id) !== seenAt || !isDeepStrictEqual(now, remains)) return false;
    // The record goes last and in one step, so that a clean which is cut short can be repeated.
    if (site.repo) await deleteRefs(site.repo, refs);
    if (taken) {
      remove(`${folder}.removed`);
      renameSync(folder, `${folder}.removed`);
      remove(`${folder}.removed`);
    }
    return true;
  } finally {
    taken?.lock.release();
  }
}

function scratchFolders({ home, store }: Site): string[] {
  const within = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  const halfRemoved = within(join(store, "runs")).filter((path) => path.endsWith(".removed"));
  return [...within(join(home, "scratch")), ...within(join(store, "transfer")), ...halfRemoved];
}

function sizeOf(path: string): number {
  const stat = statOf(path);
  if (!stat?.isDirectory()) return stat?.size ?? 0;
  return readdirSync(path).reduce((sum, name) => sum + sizeOf(join(path, name)), 0);
}
