// To git a submodule is one entry. Scopes, guards, merges and diffs have to see the files in it, which only the user's
// copy of it holds.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, git } from "./command.ts";
import { setRef } from "./refs.ts";
import { type Repository, repositoryAt, resolveObjects } from "./repository.ts";
import { type Difference, differences, emptyTree, GITLINK } from "./trees.ts";

/** Two trees or commits of the repository, or of a submodule in it. */
export interface Comparison {
  repo: Repository;
  /** Empty, or the submodule's path and a slash. */
  prefix: string;
  from: string;
  to: string;
}

/** The comparison itself, then one for each submodule that moved, however deep. */
export async function comparisons(repo: Repository, from: string, to: string, prefix = ""): Promise<Comparison[]> {
  const found = [{ repo, prefix, from, to }];
  for (const change of await differences(repo, from, to)) {
    const inner = await movedSubmodule(repo, to, change);
    if (inner) found.push(...(await comparisons(inner, change.before.id, change.after.id, `${prefix}${change.path}/`)));
  }
  return found;
}

/** Like `differences`, with the files of a submodule that moved in place of its entry, and of a removed one beside it. */
export async function fileDifferences(
  repo: Repository,
  from: string,
  to: string,
): Promise<(Difference & { repo: Repository })[]> {
  const found: (Difference & { repo: Repository })[] = [];
  for (const change of await differences(repo, from, to)) {
    const { path, before, after } = change;
    const stays = after.mode === GITLINK;
    const commits = stays ? [before.id, after.id] : [before.id];
    const inner = before.mode === GITLINK && (await submoduleWith(repo, from, path, commits));
    const files = inner ? await fileDifferences(inner, before.id, stays ? after.id : emptyTree(before.id)) : [];
    if (files.length === 0 || !stays) found.push({ ...change, repo });
    for (const file of files) found.push({ ...file, path: `${path}/${file.path}` });
  }
  return found;
}

/** Submodules that .gitmodules still declares and `to` lacks, where the user has no copy: their folders were empty. */
export async function overwrittenSubmodules(repo: Repository, from: string, to: string): Promise<string[]> {
  const found: string[] = [];
  for (const { repo: holder, prefix, ...ends } of await comparisons(repo, from, to)) {
    const gitmodules = `--blob=${ends.to}:.gitmodules`;
    for (const { path, before, after } of await differences(holder, ends.from, ends.to)) {
      if (before.mode !== GITLINK || after.mode === GITLINK) continue;
      if ((await submoduleNames(holder, gitmodules)).has(path) && !(await copyOfSubmodule(holder, path, gitmodules)))
        found.push(prefix + path);
    }
  }
  return found;
}

export async function movedSubmodule(
  repo: Repository,
  treeish: string,
  { path, before, after }: Difference,
): Promise<Repository | undefined> {
  if (before.mode !== GITLINK || after.mode !== GITLINK) return undefined;
  return submoduleWith(repo, treeish, path, [before.id, after.id]);
}

/** The user's copy of a submodule of `treeish`, if it has these commits. */
export async function submoduleWith(
  repo: Repository,
  treeish: string,
  path: string,
  commits: string[],
): Promise<Repository | undefined> {
  const copy = await copyOfSubmodule(repo, path, `--blob=${treeish}:.gitmodules`);
  return copy && (await resolveObjects(copy, commits)).every(Boolean) ? copy : undefined;
}

/** A submodule that is not checked out where the user stands may still be in their git folder. */
export async function copyOfSubmodule(
  repo: Repository,
  path: string,
  gitmodules: string,
): Promise<Repository | undefined> {
  const checkedOut = repositoryAt(join(repo.root, path), repo.env);
  if (checkedOut) return checkedOut;
  const name = (await submoduleNames(repo, gitmodules)).get(path);
  if (!name || name.split("/").includes("..")) return undefined;
  const gitDir = join(repo.gitDir, "modules", name);
  if (!existsSync(join(gitDir, "HEAD"))) return undefined;
  // Its own setting may name a checkout that no longer exists.
  return { root: gitDir, gitDir, env: { ...repo.env, GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } };
}

/** Names by path. `gitmodules` is the option that leads `git config` to that file. */
export async function submoduleNames(repo: Repository, gitmodules: string): Promise<Map<string, string>> {
  const text = await git(repo, ["config", "-z", gitmodules, "--list"], { allow: [128] });
  const found = fields(text).map((field) => /^submodule\.(.+)\.path\n(.*)$/s.exec(field));
  return new Map(found.flatMap((match) => (match?.[1] && match[2] ? [[match[2], match[1]]] : [])));
}

export const EDITS = "refs/crew/edits/";

/** No ref of the outer repository keeps a submodule's commit alive, so it gets its own. */
export async function keepInSubmodule(inner: Repository, commit: string): Promise<string> {
  await setRef(inner, EDITS + commit, commit);
  return commit;
}
