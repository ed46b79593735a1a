import { groupBy } from "../../model/group-by.ts";
import type { Revision } from "../../model/revision.ts";
import { fields, GitError, runGit } from "./command.ts";
import { blob, commitInSubmodule } from "./commits.ts";
import { isAncestor, type Repository, resolveRevision } from "./repository.ts";
import { fileDifferences, submoduleWith } from "./submodules.ts";
import { ABSENT, differences, type Entry, GITLINK, withEntries } from "./trees.ts";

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
  // Older gits take a tree that has been pruned for an empty one, and merge the deletion of every file.
  if (!tree || stderr.includes("error: Could not read")) throw new GitError(args, code, stderr);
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
