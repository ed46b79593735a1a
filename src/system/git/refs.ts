import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GitError, git, terminated } from "./command.ts";
import type { Repository } from "./repository.ts";

/** Points `ref` at `commit`. With `expected`, only if that is its value now; "" means that it must not exist. */
export async function setRef(repo: Repository, ref: string, commit: string, expected?: string): Promise<void> {
  const command = expected === "" ? [`create ${ref}`, commit] : [`update ${ref}`, commit, expected ?? ""];
  await transact(repo, [ref], command);
}

/** Points each ref at its commit, with one call of git. */
export async function setRefs(repo: Repository, commits: Map<string, string>): Promise<void> {
  const commands = [...commits].flatMap(([ref, commit]) => [`update ${ref}`, commit, ""]);
  await transact(repo, [...commits.keys()], commands);
}

/** All of them or none. A ref without `from` must not exist, and one without `to` is deleted. */
export async function moveRefs(repo: Repository, moves: { ref: string; from?: string; to?: string }[]): Promise<void> {
  const commands = moves.flatMap(({ ref, from, to }) => {
    const none = "0".repeat((from ?? to ?? "").length);
    return [`update ${ref}`, to ?? none, from ?? none];
  });
  await transact(
    repo,
    moves.map(({ ref }) => ref),
    commands,
  );
}

export async function deleteRefs(repo: Repository, refs: Iterable<string>): Promise<void> {
  const names = [...new Set(refs)];
  const commands = names.flatMap((ref) => [`delete ${ref}`, ""]);
  if (names.length > 0) await transact(repo, names, commands);
}

export async function readRef(repo: Repository, ref: string): Promise<string | undefined> {
  return (await forEachRef(repo, [ref])).get(ref);
}

/** Full names and values of the refs whose names start with `prefix`. */
export async function listRefs(repo: Repository, prefix: string): Promise<Map<string, string>> {
  return forEachRef(repo, [`${prefix}*`, `${prefix}*/**`]);
}

export async function forEachRef(repo: Repository, patterns: string[]): Promise<Map<string, string>> {
  const text = await git(repo, ["for-each-ref", "--format=%(refname) %(objectname)", "--", ...patterns]);
  return new Map(Array.from(text.matchAll(/^(.+) (\w+)$/gm), ([, ref = "", id = ""]) => [ref, id]));
}

async function transact(repo: Repository, refs: string[], commands: string[]): Promise<void> {
  const attempt = (): Promise<string> =>
    git(repo, ["update-ref", "-m", "crew", "-z", "--stdin"], { stdin: terminated(commands) });
  try {
    await attempt();
  } catch (error) {
    if (!(error instanceof GitError && error.stderr.includes(".lock"))) throw error;
    await Promise.all(refs.map((ref) => outwaitLock(repo, ref)));
    await attempt();
  }
}

/** A live git holds a ref's lock for milliseconds. */
const STALE_LOCK_MS = 2000;

/** Waits for a ref's lock to go, and removes one that a killed process left on a ref of crew's own. */
export async function outwaitLock(repo: Repository, ref: string): Promise<void> {
  const lock = join(repo.gitDir, `${ref}.lock`);
  for (let waited = 0; ; waited += 50) {
    const stat = statSync(lock, { throwIfNoEntry: false });
    if (!stat) return;
    if (Math.max(waited, Date.now() - stat.mtimeMs) > STALE_LOCK_MS) break;
    await sleep(50);
  }
  if (/^refs\/(heads\/)?crew\//.test(ref)) rmSync(lock, { force: true });
}
