import { resolve } from "node:path";
import type { Change, Revision, Work } from "../model/revision.ts";
import { fields, GitError, git, runGit } from "./command.ts";
import { identity } from "./config.ts";
import { type Repository, resolveObjects } from "./repository.ts";
import { ABSENT, buildTree, differences, GITLINK, PLAIN_INDEX, setEntries } from "./trees.ts";

export async function commitTree(
  repo: Repository,
  tree: string,
  parents: string[],
  message: string,
): Promise<Revision> {
  const [author, committer] = [await identity(repo, "author"), await identity(repo, "committer")];
  const lineage = [...new Set(parents)].flatMap((parent) => ["-p", parent]);
  const commit = await git(
    repo,
    ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--no-gpg-sign", ...lineage, tree],
    {
      stdin: `${message.replaceAll("\0", "").trim()}\n`,
      env: {
        GIT_AUTHOR_NAME: author.name,
        GIT_AUTHOR_EMAIL: author.email,
        GIT_COMMITTER_NAME: committer.name,
        GIT_COMMITTER_EMAIL: committer.email,
      },
    },
  );
  return { commit, tree };
}

export async function changesBetween(repo: Repository, from: string, to: string): Promise<Change[]> {
  return (await differences(repo, from, to)).map(({ path, before, after }) => ({
    path,
    status: before.mode === ABSENT ? "added" : after.mode === ABSENT ? "deleted" : "modified",
  }));
}

/** A file's text, or undefined when there is no file at that path. */
export async function readBlob(repo: Repository, treeish: string, path: string): Promise<string | undefined> {
  const args = ["--literal-pathspecs", "ls-tree", "-z", "--full-tree", "--end-of-options", treeish, path];
  const [, id, found] = /^\d+ blob (\w+)\t([^\0]*)\0$/.exec(await git(repo, args)) ?? [];
  return id && found === path ? (await blob(repo, id)).toString() : undefined;
}

export async function blob(repo: Repository, id: string): Promise<Buffer> {
  return (await runGit(repo, ["cat-file", "blob", id])).stdout;
}

/** A comparison that no diff setting or driver of the user's alters. */
export const PLAIN_DIFF: string[] = [
  ...["-c", "core.quotePath=false", "diff-tree", "-r"],
  ...["--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"],
];

export async function writeDiff(repo: Repository, from: string, to: string, file: string): Promise<void> {
  await git(repo, [...PLAIN_DIFF, "-p", "-M", `--output=${resolve(file)}`, "--end-of-options", from, to, "--"]);
}

/** `baseTree` with `paths` as they are in `sourceTree`; those that it lacks are deleted. */
export async function treeWith(
  repo: Repository,
  baseTree: string,
  sourceTree: string,
  paths: string[],
): Promise<string> {
  const wanted = new Set(paths);
  const all = await differences(repo, baseTree, sourceTree);
  const taken = all.filter(({ path }) => wanted.has(path));
  if (taken.length === 0) return baseTree;
  if (taken.length === all.length) return sourceTree;
  return buildTree(repo, async (scratch) => {
    await git(scratch, [...PLAIN_INDEX, "read-tree", baseTree]);
    await setEntries(scratch, taken);
  });
}

/** Merges without a checkout. Where it conflicts, the tree holds both sides between markers. */
export async function mergeOnto(
  repo: Repository,
  tip: Revision,
  commit: string,
): Promise<{ tree: string; conflicts: string[] }> {
  // A guessed folder rename would move a step's new files to paths that its scope check never saw.
  const settings = ["-c", "merge.directoryRenames=false"];
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", tip.commit, commit];
  const { code, stdout, stderr } = await runGit(repo, [...settings, ...args], { allow: [1] });
  const [tree, ...conflicts] = fields(stdout.toString());
  if (!tree) throw new GitError(args, code, stderr);
  if (code === 0 || conflicts.length > 0) return { tree, conflicts };
  // Some conflicts belong to no one file, and must still not pass for a clean merge.
  return { tree, conflicts: (await differences(repo, tip.tree, commit)).map(({ path }) => path) };
}

/** Those of `paths` that hold a conflict marker in `tree` which they did not hold in `before`. */
export async function pathsWithMarkers(
  repo: Repository,
  tree: string,
  paths: string[],
  before: string,
): Promise<string[]> {
  const wanted = new Set(paths);
  const markers = async ({ mode, id }: { mode: string; id: string }): Promise<string[]> =>
    mode === ABSENT || mode === GITLINK ? [] : ((await blob(repo, id)).toString().match(MARKER) ?? []);
  const marked: string[] = [];
  for (const change of await differences(repo, before, tree)) {
    if (!wanted.has(change.path)) continue;
    const now = await markers(change.after);
    if (now.length === 0) continue;
    const earlier = await markers(change.before);
    if (now.length > earlier.length || now.some((line) => !earlier.includes(line))) marked.push(change.path);
  }
  return marked;
}

/** A row of "=" alone also underlines headings, so only the labelled markers count. */
const MARKER = /^(?:<{7,}|>{7,}|\|{7,}) \S.*$/gm;

/** One commit for each work on top of `tip`, in order, or the first work that does not merge. */
export async function stack(
  repo: Repository,
  tip: Revision,
  works: Work[],
): Promise<{ revisions: Revision[] } | { conflict: { index: number; paths: string[] } }> {
  const revisions: Revision[] = [];
  for (const [index, work] of works.entries()) {
    const head = revisions.at(-1) ?? tip;
    if (work.base === head.commit && !work.merges) {
      revisions.push({ commit: work.commit, tree: work.tree });
      continue;
    }
    const [message, commit] = await Promise.all([messageOf(repo, work), withSecondParent(repo, work)]);
    const { tree, conflicts } = await mergeOnto(repo, head, commit);
    if (conflicts.length > 0) return { conflict: { index, paths: conflicts } };
    revisions.push(await commitTree(repo, tree, work.merges ? [head.commit, work.merges] : [head.commit], message));
  }
  return { revisions };
}

/** A resolved merge must have the followed commit as a parent, or git would find the same conflicts again. */
async function withSecondParent(repo: Repository, work: Work): Promise<string> {
  if (!work.merges || work.merges === work.commit) return work.commit;
  const [second] = await resolveObjects(repo, [`${work.commit}^2`]);
  if (second === work.merges) return work.commit;
  return (await commitTree(repo, work.tree, [work.base, work.merges], "Merge")).commit;
}

async function messageOf(repo: Repository, work: Work): Promise<string> {
  if (work.commit === work.merges) return `Merge commit ${work.commit.slice(0, 12)} of the followed branch`;
  const text = await git(repo, ["cat-file", "commit", work.commit]);
  return text.slice(text.indexOf("\n\n") + 2);
}
