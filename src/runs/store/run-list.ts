// A light summary of every stored run. Each is cached in the run's folder, so that listing replays no journal twice.

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isFault } from "../../core/expressions/faults.ts";
import { goalOf } from "../../core/jobs/actions.ts";
import type { State } from "../../core/state/state.ts";
import { newTurn } from "../../core/state/turn.ts";
import { messageOf } from "../../model/errors.ts";
import type { Usage } from "../../model/failure.ts";
import type { Goal, RunStatus } from "../../model/run.ts";
import { clip } from "../../model/text.ts";
import { lockOwner } from "../../system/process/lock.ts";
import { countSteps, type StepCounts } from "../../views/counts.ts";
import { viewOf } from "../../views/run.ts";
import { runIds, runPaths } from "../journal/store.ts";
import type { Site } from "./site.ts";
import { StoredRun } from "./stored.ts";
import { newWorld } from "./world.ts";

export interface RunSummary {
  run: string;
  workflow: string;
  status: RunStatus;
  /** The start of the goal's text; empty if the workflow has none. */
  goal: string;
  verdict: Goal["verdict"] | null;
  branch: string | null;
  steps: number;
  counts: StepCounts;
  usage: Usage;
  /** What only a person can give. */
  needs: Need[];
  live: boolean;
  scripted: boolean;
  rejected: boolean;
  delivered: boolean;
  /** Epoch milliseconds. */
  startedAt: number;
  updatedAt: number;
}

export type Need = "approval" | "answer" | "budget" | "retry" | "resume";

export interface UnreadableRun {
  run: string;
  status: "unreadable";
  error: string;
}

/** Change it with the shape of RunSummary, so that older caches are passed over. */
const CACHE_VERSION = 2;
const MAX_GOAL = 500;

/** Newest first. */
export function listRuns(site: Pick<Site, "store">, limit = Infinity): (RunSummary | UnreadableRun)[] {
  const runs: (RunSummary | UnreadableRun)[] = [];
  for (const id of runIds(site.store)) {
    if (runs.length >= limit) break;
    try {
      runs.push(cachedOf(site, id, "summary", CACHE_VERSION, summarize));
    } catch (error) {
      runs.push({ run: id, status: "unreadable", error: messageOf(error) });
    }
  }
  return runs;
}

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

function summarize({ state, paths: { folder } }: StoredRun, live: boolean): RunSummary {
  const view = viewOf(state, { live, folder });
  const { run, workflow, status, branch, usage, scripted, rejected, startedAt, updatedAt } = view;
  const open = status === "running" || status === "waiting";
  const wants: Record<Need, boolean> = {
    approval: open && view.approval.status === "pending",
    answer: open && state.asking.size > 0,
    budget: open && view.steps.some(({ waitingFor }) => waitingFor?.what === "budget"),
    retry: status === "failed",
    resume: status === "paused" || status === "interrupted",
  };
  const needs = (Object.keys(wants) as Need[]).filter((need) => wants[need] && !rejected);
  return {
    run,
    workflow,
    status,
    goal: clip(goalText(state, folder), MAX_GOAL),
    verdict: view.goal.verdict,
    branch,
    steps: view.steps.length,
    counts: countSteps(view.steps),
    usage,
    needs: needs.length === 0 && status === "waiting" && !live && !rejected ? ["resume"] : needs,
    live,
    scripted,
    rejected,
    delivered: view.deliveries.length > 0,
    startedAt,
    updatedAt,
  };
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
