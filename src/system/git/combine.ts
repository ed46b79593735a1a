// Builds the commit that delivers a line of work to a branch. It needs no checkout and moves no ref.
import type { Revision } from "../../model/revision.ts";
import { fields, git } from "./command.ts";
import { commitTree } from "./commits.ts";
import { mergeOnto } from "./merge.ts";
import { isAncestor, type Repository } from "./repository.ts";

export const STRATEGIES = ["merge", "squash", "rebase"] as const;
export type Strategy = (typeof STRATEGIES)[number];

export interface Combination {
  target: Revision;
  /** The work is what lies between these two. */
  from: string;
  head: Revision;
  /** Whether `from` and its history may become part of the target's. If not, the work is lifted off them. */
  withHistory: boolean;
  /** Later commits than `from`, of which the target may have parts. What the work has undone since is undone there too. */
  sent: string[];
  strategy: Strategy;
  /** Of the squash or merge commit. */
  message: string;
  /** Make a merge commit even where a fast-forward would do. */
  alwaysCommit: boolean;
}

/** `revision` is the target itself if it has all the work. `replaying` says that the work would merge as a whole. */
export type Combined = { revision: Revision } | { conflicts: string[]; replaying: boolean };

export async function combine(repo: Repository, how: Combination): Promise<Combined> {
  const { target, from, head, withHistory, strategy, message } = how;
  if (await isAncestor(repo, head.commit, target.commit)) return { revision: target };
  const whole = withHistory
    ? await mergeOnto(repo, target, head.commit)
    : await transplant(repo, { target, onto: target, from, to: head.commit });
  if (whole.conflicts.length > 0) return { conflicts: whole.conflicts, replaying: false };
  const { tree, conflicts } = await withLaterChanges(repo, how, whole.tree);
  if (conflicts.length > 0) return { conflicts, replaying: false };
  if (tree === target.tree) return { revision: target };
  if (strategy === "squash") return { revision: await commitTree(repo, tree, [target.commit], message) };

  const asItIs = withHistory && (strategy === "merge" || from === target.commit);
  const side = asItIs ? { revision: head } : await replay(repo, how);
  if ("conflicts" in side || strategy === "rebase") return side;
  if (!how.alwaysCommit && (await isAncestor(repo, target.commit, side.revision.commit))) return side;
  return { revision: await commitTree(repo, tree, [target.commit, side.revision.commit], message) };
}

/** A change that conflicts from one of the commits may be clean from another, so it is tried again after the rest. */
async function withLaterChanges(
  repo: Repository,
  how: Combination,
  start: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const { target, head } = how;
  let tree = start;
  const conflicts: string[] = [];
  const sent: string[] = [];
  for (const from of how.sent) {
    const merged = await transplant(repo, { target, onto: { tree }, from, to: head.commit });
    if (merged.conflicts.length === 0) tree = merged.tree;
    else sent.push(from);
    conflicts.push(...merged.conflicts);
  }
  if (sent.length > 0 && tree !== start) return withLaterChanges(repo, { ...how, sent }, tree);
  return { tree, conflicts: [...new Set(conflicts)] };
}

/** Whether the target's files have the whole change between two commits, by whatever way it came there. */
export async function holdsChange(repo: Repository, target: Revision, from: string, to: string): Promise<boolean> {
  const { tree, conflicts } = await transplant(repo, { target, onto: target, from, to });
  return conflicts.length === 0 && tree === target.tree;
}

/** The commits of the work itself, oldest first: not those that it merged in. */
export async function ownCommits(
  repo: Repository,
  from: string,
  head: string,
): Promise<{ commit: string; message: string }[]> {
  const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%H%B%x00"];
  const text = await git(repo, ["rev-list", "--first-parent", "--reverse", ...format, `${from}..${head}`, "--"]);
  return fields(text)
    .map((entry) => entry.trim())
    .map((entry) => ({ commit: entry.slice(0, head.length), message: entry.slice(head.length) }));
}

export async function mergeBase(repo: Repository, one: string, other: string): Promise<string | undefined> {
  return (await git(repo, ["merge-base", one, other], { allow: [1] })) || undefined;
}

async function replay(repo: Repository, { target, from, head }: Combination): Promise<Combined> {
  let onto = target;
  let parent = from;
  for (const { commit, message } of await ownCommits(repo, from, head.commit)) {
    const { tree, conflicts } = await transplant(repo, { target, onto, from: parent, to: commit });
    if (conflicts.length > 0) return { conflicts, replaying: true };
    if (tree !== onto.tree) onto = await commitTree(repo, tree, [onto.commit], message);
    parent = commit;
  }
  return { revision: onto };
}

/** Applies the change between `from` and `to` to `onto`, less whatever that change merged in from the target. */
async function transplant(
  repo: Repository,
  { target, onto, from, to }: { target: Revision; onto: { tree: string }; from: string; to: string },
): Promise<{ tree: string; conflicts: string[] }> {
  const shared = await mergeBase(repo, target.commit, to);
  const mergedIn = shared !== undefined && !(await isAncestor(repo, shared, from));
  const start = `${from}^{tree}`;
  const before = mergedIn ? (await mergeOnto(repo, { commit: from, tree: start }, shared)).tree : start;
  // Before git 2.40, a merge base can be chosen only by making it the parent of both sides.
  const base = await commitTree(repo, before, [], "Base");
  const ours = await commitTree(repo, onto.tree, [base.commit], "Ours");
  const theirs = await commitTree(repo, `${to}^{tree}`, [base.commit], "Theirs");
  return mergeOnto(repo, ours, theirs.commit);
}
