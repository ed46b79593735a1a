// Which two trees show what a run, or one of its steps, changed.
import { attemptRef } from "../../core/jobs/attempt-job.ts";
import { subtree } from "../../core/state/nodes.ts";
import type { Node, State } from "../../core/state/state.ts";
import { findStep } from "../../core/steering/possible.ts";
import { UserError } from "../../model/errors.ts";
import { commitTree, treeWith } from "../../system/git/commits.ts";
import { mergeOnto } from "../../system/git/merge.ts";
import { type Repository, resolveObjects, resolveRevision } from "../../system/git/repository.ts";

export interface Span {
  /** Each names a commit or a tree. */
  from: string;
  to: string;
  /** False for work that is only kept under a ref. */
  landed: boolean;
}

/** A parent's changes are those of its children. A step that landed nothing shows its last attempt that changed a file. */
export async function spanOf(repo: Repository, state: State, step: string | undefined): Promise<Span> {
  await requireHead(repo, state);
  const base = state.root.scope.start.commit;
  if (step === undefined) return { from: base, to: state.head.commit, landed: true };
  const node = findStep(state, step);
  const landed = state.landed.flatMap(({ step: id, revision }, index) => {
    const from = state.landed[index - 1]?.revision.commit ?? base;
    return id === node.id || id.startsWith(`${node.id}/`) ? [{ from, to: revision.commit }] : [];
  });
  const spans = landed.length > 0 ? landed : await keptWork(repo, state, node);
  const [first = { from: base, to: base }, ...rest] = spans;
  let { to } = first;
  // Other steps may have landed in between, so each change is carried over by itself.
  for (const next of rest) to = to === next.from ? next.to : await withChange(repo, to, next);
  return { from: first.from, to, landed: landed.length > 0 || spans.length === 0 };
}

/** git prunes a run's commits once its branch and its refs have been deleted. */
export async function requireHead(repo: Repository, { head }: State): Promise<void> {
  if (await resolveRevision(repo, head.commit)) return;
  throw new UserError(
    `the run's commit ${head.commit} is no longer in this repository`,
    "fetch it from where it was pushed or exported, or start a new run",
  );
}

async function keptWork(repo: Repository, state: State, top: Node): Promise<Omit<Span, "landed">[]> {
  const spans: Omit<Span, "landed">[] = [];
  for (const { id } of subtree(top)) {
    const attempts = state.history.get(id) ?? [];
    const { work: earlier, ref } = attempts.findLast(({ result }) => result?.work || result?.ref)?.result ?? {};
    // The journal has no word of what was rescued from an attempt whose process was killed.
    const job = attempts.at(-1)?.job;
    const name =
      job &&
      state.running.has(job) &&
      attemptRef(
        state.manifest.id,
        job.id,
        job.nodes.map((node) => node.id),
      );
    const [rescued] = name ? await resolveObjects(repo, [name]) : [];
    const work = rescued ? undefined : earlier;
    const kept = rescued ?? work?.commit ?? ref;
    if (!kept) continue;
    const [from, to] = await resolveObjects(repo, [work?.base ?? `${kept}^`, kept]);
    if (!from || !to) throw new UserError(`the work of step "${id}" is no longer in this repository`);
    spans.push({ from, to });
  }
  return spans;
}

async function withChange(repo: Repository, sofar: string, { from, to }: Omit<Span, "landed">): Promise<string> {
  const { tree, conflicts } = await mergeOnto(repo, await commitTree(repo, `${sofar}^{tree}`, [from], "So far"), to);
  const later = conflicts.length > 0 && (await resolveRevision(repo, to));
  return later ? treeWith(repo, tree, later.tree, conflicts) : tree;
}
