// `git gc --prune=now` deletes every object that had no ref when it looked, even one that has gained a ref since.
import { GitError, runGit } from "./command.ts";
import { deleteRefs, setRef } from "./refs.ts";
import type { Repository } from "./repository.ts";

/** Ends the name of a ref that only keeps a commit from being pruned while crew uses it. */
export const HELD = ".held";

const TRIES = 5;
const MISSING =
  /bad (tree )?object|not a valid|invalid object|nonexistent object|not something we can merge|(could not|unable to) (read|parse)/i;

export function lacksObject(error: unknown): boolean {
  return error instanceof GitError && MISSING.test(error.stderr);
}

/** Those of the commits that lack any object, of their own or of their history since `base`. */
export async function brokenAmong(repo: Repository, commits: string[], base: string): Promise<string[]> {
  if (commits.length === 0) return [];
  const args = ["rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin"];
  const stdin = `${[...commits, `^${base}`].join("\n")}\n`;
  if ((await runGit(repo, args, { stdin, allow: [128] })).code === 0) return [];
  if (commits.length === 1) {
    // git has the same exit code for a repository that it cannot read at all, which says nothing of this commit.
    await runGit(repo, args, { stdin: `${base}\n^${base}\n` });
    return commits;
  }
  const middle = commits.length >> 1;
  return [
    ...(await brokenAmong(repo, commits.slice(0, middle), base)),
    ...(await brokenAmong(repo, commits.slice(middle), base)),
  ];
}

/** Writes objects and gives them a ref. If git fails, they may have been pruned half way, so it starts afresh. */
export async function despitePruning<T>(write: (again: boolean) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await write(tries > 1);
    } catch (error) {
      if (!(error instanceof GitError) || tries === TRIES) throw error;
    }
  }
}

export async function whileHeld<T>(repo: Repository, name: string, commit: string, use: () => Promise<T>): Promise<T> {
  await setRef(repo, name + HELD, commit);
  try {
    return await use();
  } finally {
    await deleteRefs(repo, [name + HELD]);
  }
}
