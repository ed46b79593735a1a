import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { groupBy } from "../model/group-by.ts";
import type { Change, Revision, Work } from "../model/revision.ts";
import { fields, GitError, git, runGit } from "./command.ts";
import { identity } from "./config.ts";
import { parentsOf } from "./files.ts";
import { isAncestor, type Repository, resolveObjects, resolveRevision } from "./repository.ts";
import {
  type Comparison,
  comparisons,
  fileDifferences,
  keepInSubmodule,
  movedSubmodule,
  submoduleWith,
} from "./submodules.ts";
import { ABSENT, differences, type Entry, GITLINK, withEntries } from "./trees.ts";

export async function commitTree(
  repo: Repository,
  tree: string,
  parents: string[],
  message: string,
  date?: string,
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
        ...(date && { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date }),
      },
    },
  );
  return { commit, tree };
}

export async function changesBetween(repo: Repository, from: string, to: string): Promise<Change[]> {
  return (await fileDifferences(repo, from, to)).map(({ path, before, after }) => ({
    path,
    status: before.mode === ABSENT ? "added" : after.mode === ABSENT ? "deleted" : "modified",
  }));
}

/** A file's text, or undefined when there is no file at that path. */
export async function readBlob(repo: Repository, treeish: string, path: string): Promise<string | undefined> {
  const args = [
    "--literal-pathspecs",
    "ls-tree",
    "-z",
    "--full-tree",
    "--end-of-options",
    treeish,
    ...parentsOf(path),
    path,
  ];
  for (const [, type, id = "", found = ""] of (await git(repo, args)).matchAll(/\d+ (\w+) (\w+)\t([^\0]*)\0/gy)) {
    if (type === "blob" && found === path) return (await blob(repo, id)).toString();
    const inner =
      type === "commit" && path.startsWith(`${found}/`) && (await submoduleWith(repo, treeish, found, [id]));
    if (inner) return readBlob(inner, id, path.slice(found.length + 1));
  }
  return undefined;
}

export async function blob(repo: Repository, id: string): Promise<Buffer> {
  return (await runGit(repo, ["cat-file", "blob", id])).stdout;
}

/** What git prints of a comparison in `format`, which no diff setting or driver of the user's alters. */
export async function plainDiff({ repo, prefix, from, to }: Comparison, format: string[]): Promise<Buffer> {
  const args = [
    ...["-c", "core.quotePath=false", "diff-tree", "-r", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`],
    ...["--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"],
  ];
  return (await runGit(repo, [...args, ...format, "--end-of-options", from, to, "--"])).stdout;
}

export async function writeDiff(repo: Repository, from: string, to: string, file: string): Promise<void> {
  for (const each of await comparisons(repo, from, to)) {
    if (each.prefix) appendFileSync(file, await plainDiff(each, ["-p", "-M"]));
    else await plainDiff(each, ["-p", "-M", `--output=${resolve(file)}`]);
  }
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
  const taken: { path: string; after: Entry }[] = all.filter(({ path }) => wanted.has(path));
  if (taken.length > 0 && taken.length === all.length) return sourceTree;
  for (const change of all.filter(({ path, after }) => after.mode === GITLINK && !wanted.has(path))) {
    const { path, before, after } = change;
    const below = paths.filter((each) => each.startsWith(`${path}/`)).map((each) => each.slice(path.length + 1));
    const inner = below.length > 0 && (await movedSubmodule(repo, sourceTree, change));
    if (!inner) continue;
    const tree = await treeWith(inner, before.id, after.id, below);
    const id = tree === after.id || tree === before.id ? tree : await commitInSubmodule(inner, tree, [before.id]);
    taken.push({ path, after: { mode: GITLINK, id } });
  }
  return withEntries(repo, baseTree, taken);
}

/** Dated like its last parent, so that doing the same again gives the same outer tree, which keeps its evidence. */
export async function commitInSubmodule(inner: Repository, tree: string, parents: string[]): Promise<string> {
  const date = await git(inner, ["rev-list", "-1", "--no-commit-header", "--format=%cI", ...parents.slice(-1), "--"]);
  const message = `${parents.length > 1 ? "Merge edits" : "Edits"} of a crew step`;
  return keepInSubmodule(inner, (await commitTree(inner, tree, parents, message, date)).commit);
}

interface Merged {
  tree: string;
  conflicts: string[];
}

/** Merges without a checkout. Where it conflicts, the tree holds both sides between markers. */
export async function mergeOnto(repo: Repository, tip: Revision, commit: string): Promise<Merged> {
  // A guessed folder rename would move a step's new files to paths that its scope check never saw.
  const settings = ["-c", "merge.directoryRenames=false"];
  const args = ["merge-tree", "--write-tree", "-z", "--no-messages", tip.commit, commit];
  const { code, stdout, stderr } = await runGit(repo, [...settings, ...args], { allow: [1] });
  const [tree, ...lines] = fields(stdout.toString());
  if (!tree) throw new GitError(args, code, stderr);
  // Some conflicts belong to no one file, and must still not pass for a clean merge.
  if (code !== 0 && lines.length === 0)
    return { tree, conflicts: (await differences(repo, tip.tree, commit)).map(({ path }) => path) };

  const conflicts: string[][] = [];
  const links: { path: string; after: Entry }[] = [];
  for (const [path, sides] of groupBy(lines, (line) => line.slice(line.indexOf("\t") + 1))) {
    const commits = sides.flatMap((line) => (line.startsWith(GITLINK) ? (line.split(" ")[1] ?? []) : []));
    const merged = await mergeSubmodule(repo, tree, path, commits);
    if (merged) links.push({ path, after: { mode: GITLINK, id: merged.commit } });
    conflicts.push(merged ? merged.conflicts.map((each) => `${path}/${each}`) : [path]);
  }
  return { tree: await withEntries(repo, tree, links), conflicts: conflicts.flat() };
}

/** git only fast-forwards a submodule. Where both sides have built on its old commit, their files can be merged. */
async function mergeSubmodule(
  repo: Repository,
  tree: string,
  path: string,
  [base, ours, theirs]: string[],
): Promise<{ commit: string; conflicts: string[] } | undefined> {
  if (!base || !ours || !theirs) return undefined;
  const inner = await submoduleWith(repo, tree, path, [base, ours, theirs]);
  if (!inner || !(await isAncestor(inner, base, ours)) || !(await isAncestor(inner, base, theirs))) return undefined;
  const merged = await mergeOnto(inner, (await resolveRevision(inner, ours)) as Revision, theirs);
  return { commit: await commitInSubmodule(inner, merged.tree, [ours, theirs]), conflicts: merged.conflicts };
}

/** Those of `paths` that hold a conflict marker in `tree` which they did not hold in `before`. */
export async function pathsWithMarkers(
  repo: Repository,
  tree: string,
  paths: string[],
  before: string,
): Promise<string[]> {
  const wanted = new Set(paths);
  const markers = async (holder: Repository, { mode, id }: Entry): Promise<string[]> =>
    mode === ABSENT || mode === GITLINK ? [] : ((await blob(holder, id)).toString().match(MARKER) ?? []);
  const marked: string[] = [];
  for (const change of await fileDifferences(repo, before, tree)) {
    if (!wanted.has(change.path)) continue;
    const now = await markers(change.repo, change.after);
    if (now.length === 0) continue;
    const earlier = await markers(change.repo, change.before);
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
