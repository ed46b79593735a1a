// `crew merge`: builds the result away from the user's checkout, has it judged, and only then moves the branch.

import { join } from "node:path";
import { isUnverified, whyUnverified } from "../core/steering/possible.ts";
import { messageOf, UserError } from "../model/errors.ts";
import type { MergeVerdict } from "../model/events.ts";
import type { Verdict } from "../model/job.ts";
import { EXIT_CODES, RUN_FILES, runRefs } from "../model/run.ts";
import { fenced, listSome, oneLine } from "../model/text.ts";
import { OwnedRun } from "../runs/store/owned.ts";
import type { Site } from "../runs/store/site.ts";
import { StoredRun } from "../runs/store/stored.ts";
import { advanceBranch, checkAdvance } from "../system/git/advance.ts";
import type { Strategy } from "../system/git/combine.ts";
import { recoverAdvance } from "../system/git/half-way.ts";
import { whileHeld } from "../system/git/pruned.ts";
import { readRef } from "../system/git/refs.ts";
import type { Repository } from "../system/git/repository.ts";
import { EDITS, submoduleWith } from "../system/git/submodules.ts";
import { differences, GITLINK } from "../system/git/trees.ts";
import { assertDeliverable, type Deliverable, type Leave } from "./deliverable.ts";
import { adoptUnlessDelivered, type Finishing, finish } from "./finish.ts";
import { buildCandidate, type MergeCandidate, type MergeChoices } from "./merge-candidate.ts";
import type { Watching } from "./merge-gates.ts";
import { noteFailedMerge } from "./revise.ts";

export interface MergeOptions extends MergeChoices, Watching, Leave, Finishing {
  /** Build and judge, and move nothing. */
  check?: boolean;
  /** Take the verdicts of an imported run as they are. */
  trustImport?: boolean;
}

export interface MergeResult {
  run: string;
  /** `mergeable` is the answer to `check`. The last three come only with a MergeFailure. */
  status: "merged" | "up-to-date" | "mergeable" | "conflict" | "failed" | "inconclusive";
  into: string;
  strategy: Strategy;
  /** Where the branch was, and the commit that was built for it. */
  before: string;
  commit: string | null;
  /** Those that judged the merged files; none if the closeout has judged those very files. */
  gates: { name: string; verdict: Verdict; reason: string; log: string | null }[];
  conflicts: string[];
  notices: string[];
}

export class MergeFailure extends UserError {
  constructor(
    readonly result: MergeResult,
    message: string,
    hint: string,
  ) {
    super(message, hint, result.status === "conflict" ? EXIT_CODES.failed : EXIT_CODES.unmet);
  }
}

const TRIES = 3;

/** Resolves only on success. A conflict or a gate that did not pass throws a MergeFailure, a refusal a UserError. */
export async function mergeRun(site: Site, id: string, options: MergeOptions = {}): Promise<MergeResult> {
  const recovered = site.repo && (await recoverAdvance(site.repo));
  if (recovered) options.onProgress?.(recovered);
  for (let tries = 0; tries < TRIES; tries++) {
    const result = await tryMerge(site, id, options);
    if (result) return result;
    options.onProgress?.("The branch moved meanwhile; starting over");
  }
  throw new UserError(`the branch moved ${TRIES} times while the merge was being checked`, "merge again once it rests");
}

export function mergeSummary({ run, status, into, before, commit, gates, notices }: MergeResult): string {
  if (status === "up-to-date") return `${into} already has the work of run ${run}.`;
  const outcome =
    status === "merged"
      ? `Merged run ${run} into ${into}: ${before.slice(0, 10)}..${commit?.slice(0, 10)}`
      : `Run ${run} can be merged into ${into}. Nothing was changed.`;
  const passed = gates.flatMap(({ name, verdict }) => (verdict === "pass" ? name : []));
  const checked = passed.length > 0 ? [`Passed on the merged files: ${passed.join(", ")}`] : [];
  return [outcome, ...checked, ...notices].join("\n");
}

/** Why a check's yes may no longer hold. It runs no gate, so it is cheap enough to ask often. */
export async function whyOutdated(
  repo: Repository,
  { into, before, commit }: MergeResult,
): Promise<string | undefined> {
  if ((await readRef(repo, `refs/heads/${into}`)) !== before) return `${into} has moved since`;
  if (!commit || commit === before) return undefined;
  return checkAdvance(repo, { branch: into, from: before, to: commit }).then(() => undefined, messageOf);
}

/** Undefined if what it was built from has moved. */
async function tryMerge(site: Site, id: string, options: MergeOptions): Promise<MergeResult | undefined> {
  const { state } = new StoredRun(site, id);
  const deliverable = await assertDeliverable(state, site, options);
  const { repo, head } = deliverable;
  const candidate = await buildCandidate(state, deliverable, options);
  const { into, target, combined } = candidate;
  // Only the latest merge says what a revision has to mend.
  noteFailedMerge(site, id, undefined);
  const result: MergeResult = {
    run: id,
    status: "up-to-date",
    into,
    strategy: options.strategy ?? "merge",
    before: target.commit,
    commit: null,
    gates: [],
    conflicts: [],
    notices: isUnverified(state) ? [`The work is unverified: ${whyUnverified(state)}`] : [],
  };
  if ("conflicts" in combined) throw conflicted(site, result, deliverable, combined);

  const moves = combined.revision.commit !== target.commit;
  if (moves) await checkAdvance(repo, { branch: into, from: target.commit, to: combined.revision.commit });
  const otherWay = "Word one commit yourself with --strategy squash --message TEXT";
  const finished = await finish(deliverable, combined.revision, [target.commit], options, otherWay);
  const { revision } = finished;
  const move = { branch: into, from: target.commit, to: revision.commit };
  const imported = state.ended?.foreign === true && !options.trustImport;
  // The run may hold the target's newer commits already, and still excuse a test that those have mended.
  const excuses = state.manifest.options.knownFailures === true && target.tree !== state.root.scope.start.tree;
  const unjudged = moves && (imported || excuses || revision.tree !== head.tree);
  result.commit = revision.commit;

  const run = await OwnedRun.takeOrRefuse(site, id, unjudged);
  run.merging = true;
  const judge = async (): Promise<MergeVerdict> =>
    (await import("./merge-gates.ts")).judgeMerge(run, revision, target, options);
  try {
    const judged = unjudged && (await whileHeld(repo, `${runRefs(id)}merge`, revision.commit, judge));
    if (options.signal?.aborted) throw new UserError(`stopped; ${into} is as it was`, undefined, EXIT_CODES.cancelled);
    // The run may have been revised before it was taken, or rejected since.
    run.readInbox(false);
    if ((await assertDeliverable(run.state, site, options)).head.commit !== head.commit) return undefined;
    if (judged) await requirePass(run, result, judged, imported && revision.tree === head.tree);
    if (moves) result.notices.push(...(await noticesOn(deliverable, candidate, revision.commit)));
    if (options.check) return moves ? { ...result, status: "mergeable" } : result;
    await adoptUnlessDelivered(run, deliverable, finished);
    if (moves && !(await advanceBranch(repo, move))) return undefined;

    const delivered = run.state.head.commit;
    const known = run.state.deliveries.some(
      (each) => each.kind === "merge" && each.head === delivered && each.into === into,
    );
    if (moves || !known)
      run.record({ type: "delivered", delivery: { kind: "merge", head: delivered, into, commit: revision.commit } });
    run.flush();
    return moves ? { ...result, status: "merged" } : result;
  } finally {
    run.release();
  }
}

function conflicted(
  site: Site,
  result: MergeResult,
  { head, dirty }: Deliverable,
  { conflicts, replaying }: { conflicts: string[]; replaying: boolean },
): MergeFailure {
  const { run, into } = result;
  const paths = listSome(conflicts.map((path) => oneLine(path)));
  if (!replaying)
    noteFailedMerge(site, run, {
      head: head.commit,
      into,
      target: result.before,
      conflicts: true,
      report: `They conflict in: ${paths}`,
    });
  const commitFirst = dirty ? "If the run built on edits that are still uncommitted, commit them first. " : "";
  return new MergeFailure(
    { ...result, status: "conflict", conflicts },
    `run ${run} conflicts with ${into} in ${paths}`,
    replaying
      ? "nothing was changed. Its commits conflict only one by one: --strategy squash takes them together"
      : `nothing was changed. ${commitFirst}${reviseHint(result, "Resolve the conflicts")}`,
  );
}

/** `own`: the files are those of the run's head, which an imported journal had called good. */
async function requirePass(run: OwnedRun, result: MergeResult, judged: MergeVerdict, own: boolean): Promise<void> {
  const { verdict, gates } = judged;
  const { into } = result;
  result.gates = gates.map(({ name, verdict, reason, job }) => {
    const log = job === undefined ? null : join(run.paths.folder, RUN_FILES.log(job));
    return { name, verdict, reason, log };
  });
  if (gates.length === 0) result.notices.push("The merged files were not checked: the run has no closeout gate.");
  const { culpritsOf, importedHint, suffices } = await import("./merge-gates.ts");
  if (suffices(run.state, judged)) return;

  const { culprits, shown } = culpritsOf(judged);
  const message = `merged with ${into}, the work of run ${result.run} did not pass: ${shown}`;
  if (verdict === "inconclusive")
    throw new MergeFailure({ ...result, status: verdict }, message, "nothing was changed. Mend that and merge again");
  if (own) throw new MergeFailure({ ...result, status: "failed" }, message, importedHint(result.run));
  const report = culprits.map(({ what, detail }) => `Together, ${what}\n\n${fenced(detail)}`).join("\n\n");
  noteFailedMerge(run.site, result.run, { head: run.state.head.commit, into, target: result.before, report });
  const hint = `nothing was changed. ${reviseHint(result, "Make the gates pass")}`;
  throw new MergeFailure({ ...result, status: "failed" }, message, hint);
}

function reviseHint({ run, into }: MergeResult, text: string): string {
  return `To hand both sides and this failure to the repair role: crew revise ${run} "${text} with ${into}"`;
}

/** Throws if the branch would name a submodule's commit that stayed on a worker or in another clone. */
async function noticesOn({ repo, dirty }: Deliverable, { target }: MergeCandidate, commit: string): Promise<string[]> {
  const notices = dirty ? ["The uncommitted edits that the run started from are not part of this merge."] : [];
  const submodules = (await differences(repo, target.commit, commit)).filter(({ after }) => after.mode === GITLINK);
  for (const { path, after } of submodules) {
    if ((await submoduleWith(repo, commit, path, [])) && !(await submoduleWith(repo, commit, path, [after.id]))) {
      throw new UserError(
        `your copy of the submodule ${path} lacks commit ${after.id}, so nothing was merged`,
        `push it from the worker or clone that made it, where ${EDITS} keeps it, and run git fetch in ${path}`,
      );
    }
  }
  if (submodules.length > 0)
    notices.push(
      `Submodules change (git submodule update checks them out): ${listSome(submodules.map(({ path }) => path))}`,
    );
  return notices;
}
