// What a command gate did to tracked files: within its step's scope that joins the step's commit, and the rest is named.

import type { GateJob, GateResult, Mend, Mended } from "../../../model/job.ts";
import { mendedRef } from "../../../model/run.ts";
import { listSome } from "../../../model/text.ts";
import { searchFor } from "../../../secrets/search.ts";
import { treeWith, withTree } from "../../../system/git/commits.ts";
import { despitePruning } from "../../../system/git/pruned.ts";
import { setRef } from "../../../system/git/refs.ts";
import type { Repository } from "../../../system/git/repository.ts";
import { matcher } from "../../../workflow/graph/glob.ts";
import type { Lease } from "../../workspace/lease.ts";
import { Screen } from "../../workspace/screen.ts";
import { admissible } from "../attempt/admissible.ts";
import type { JobContext } from "../context.ts";

/** The list is journalled. */
const MAX_REWRITTEN = 1000;

export async function withEdits(
  job: GateJob,
  result: GateResult,
  lease: Lease,
  context: JobContext,
): Promise<GateResult> {
  if (!result.verdict || job.experiment) return result;
  const edited = await lease.editedFiles();
  if (edited.length === 0) return result;
  // A command that was cut off may have left a file half written.
  const mend = result.timedOut ? undefined : job.mend;
  const mended = mend && edited.some(matcher(mend.writes)) ? await mendWork(job, mend, lease, context) : undefined;
  const joined = new Set(mended?.paths);
  const dropped = edited.filter((path) => !joined.has(path));
  const message = `Gate "${job.name}" changes tracked files, and those changes are dropped: ${listSome(dropped)}`;
  if (dropped.length > 0 && !job.mendsLater) context.notice?.(context.secrets.mask(message));
  const rewritten = job.action.kind === "command" && job.action.listTests ? edited.slice(0, MAX_REWRITTEN) : undefined;
  return { ...result, mended, edits: !job.mend || undefined, rewritten };
}

function mendWork(job: GateJob, mend: Mend, lease: Lease, context: JobContext): Promise<Mended | undefined> {
  const repo = context.repo as Repository;
  const screen = new Screen(searchFor(context.secrets));
  return despitePruning(async (again) => {
    if (again) await lease.forgetSnapshots();
    const snapshot = await lease.snapshotTracked(screen);
    const edited = mend.except?.length ? await treeWith(repo, snapshot, mend.work.tree, mend.except) : snapshot;
    const { tree, paths } = await admissible(repo, { ...job, ...mend }, mend, mend.work.tree, edited, screen);
    if (paths.length === 0) return undefined;
    const commit = await withTree(repo, mend.work.commit, tree);
    const ref = mendedRef(mend.ref, job.id);
    await setRef(repo, ref, commit);
    return { work: { ...mend.work, commit, tree }, ref, paths };
  });
}
