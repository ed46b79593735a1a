import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Revision } from "../../model/revision.ts";
import { fields, git } from "./command.ts";
import { commitTree } from "./commits.ts";
import { copyIndex } from "./files.ts";
import { ownGitDir, type Repository, repositoryAt, resolveRevision } from "./repository.ts";
import { keepInSubmodule } from "./submodules.ts";
import { buildTree, GITLINK, PLAIN_INDEX, setEntries } from "./trees.ts";

interface Status {
  head: string;
  modified: string[];
  untracked: string[];
  /** Those of `modified` that are submodules. */
  submodules: string[];
}

/** What is uncommitted, relative to the root. A folder that is wholly untracked is listed file by file. */
export async function checkoutStatus(repo: Repository): Promise<Status> {
  const args = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"];
  const found: Status = { head: "", modified: [], untracked: [], submodules: [] };
  for (const line of fields(await git(repo, [...args, "--ignore-submodules=untracked"]))) {
    const words = line.split(" ");
    if (line.startsWith("# branch.oid ")) found.head = words[2] ?? "";
    if (words[0] === "?") found.untracked.push(line.slice(2));
    if (words[0] !== "1" && words[0] !== "u") continue;
    const path = words.slice(words[0] === "1" ? 8 : 10).join(" ");
    found.modified.push(path);
    if (words[2]?.startsWith("S")) found.submodules.push(path);
  }
  return found;
}

/** A commit on top of `base` with the files as they are on disk, untracked ones included; `base` if they are its. */
export async function snapshotCheckout(repo: Repository, base: Revision): Promise<Revision> {
  const { untracked, submodules } = await checkoutStatus(repo);
  const tree = await buildTree(repo, async (scratch, index) => {
    // The user's own index knows which files are unchanged, added by force, or left out of a sparse checkout.
    const theirs = join(ownGitDir(repo.root) ?? repo.gitDir, "index");
    if (existsSync(theirs)) copyIndex(theirs, index);
    // A repository that merely lies in the folder would become a submodule that nobody can fetch.
    const nested = untracked.filter((path) => path.endsWith("/")).map((path) => `:(exclude,literal)${path}`);
    await git(scratch, [...PLAIN_INDEX, "add", "--all", "--sparse", "--", ":/", ...nested]);
    for (const path of submodules) {
      const id = await snapshotSubmodule(repo, path);
      if (id) await setEntries(scratch, [{ path, after: { mode: GITLINK, id } }]);
    }
  });
  return tree === base.tree
    ? base
    : commitTree(repo, tree, [base.commit], "Uncommitted changes at the start of the run");
}

async function snapshotSubmodule(repo: Repository, path: string): Promise<string | undefined> {
  const inner = repositoryAt(join(repo.root, path), repo.env);
  const head = inner && (await resolveRevision(inner, "HEAD"));
  if (!head) return undefined;
  const { commit } = await snapshotCheckout(inner, head);
  return commit === head.commit ? commit : keepInSubmodule(inner, commit);
}
