import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../../model/errors.ts";
import type { Revision } from "../../model/revision.ts";
import { oneLine } from "../../model/text.ts";
import { which } from "../process/which.ts";
import { fields, git, runGit, withoutGitLocation } from "./command.ts";

export interface Repository {
  /** The top of the user's checkout. */
  root: string;
  /** The git folder that all its worktrees share. */
  gitDir: string;
  env: Record<string, string>;
}

/** Finds the checkout that holds `cwd` by reading files alone, since even `crew status` needs it. */
export function findRepository(cwd: string, env: NodeJS.ProcessEnv): Repository | undefined {
  const ceilings = (env.GIT_CEILING_DIRECTORIES ?? "").split(":").filter(Boolean);
  for (let root = realpathSync(cwd); ; root = dirname(root)) {
    const repo = repositoryAt(root, withoutGitLocation(env));
    if (repo) return repo;
    if (dirname(root) === root || ceilings.some((ceiling) => resolve(ceiling) === dirname(root))) return undefined;
  }
}

/** The repository whose checkout starts exactly at `root`. */
export function repositoryAt(root: string, env: Record<string, string>): Repository | undefined {
  const own = ownGitDir(root);
  if (!own) return undefined;
  const pointer = join(own, "commondir");
  const common = existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trimEnd()) : own;
  return { root, gitDir: realpathSync(common), env };
}

/** The git folder that holds this checkout's own HEAD and index. */
export function ownGitDir(root: string): string | undefined {
  let dir = join(root, ".git");
  if (!existsSync(dir)) return undefined;
  if (statSync(dir).isFile()) dir = resolve(root, readFileSync(dir, "utf8").trimEnd().slice("gitdir: ".length));
  return existsSync(join(dir, "HEAD")) ? dir : undefined;
}

/** Gives git's version, or says why crew cannot use it. */
export async function requireGit(env: NodeJS.ProcessEnv): Promise<string> {
  const hint = "install git 2.38 or newer and put it on PATH";
  const text = await git({ root: "/", env: withoutGitLocation(env) }, ["version"]).catch((error: unknown) => {
    throw which("git", env, "/") ? new UserError(messageOf(error)) : new UserError("git was not found", hint);
  });
  const [version, major, minor] = /(\d+)\.(\d+)(\.\d+)?/.exec(text) ?? [];
  if (!version)
    throw new UserError(`git does not tell its version: ${oneLine(text, 200) || "it printed nothing"}`, hint);
  if (Number(major) * 1000 + Number(minor) < 2038) throw new UserError(`git ${version} is too old`, hint);
  return version;
}

export async function resolveRevision(repo: Repository, ref: string): Promise<Revision | undefined> {
  const [id] = await resolveObjects(repo, [ref]);
  if (!id) return undefined;
  // In two passes, because a suffix would change the meaning of a name like ":/text".
  const [commit, tree] = await resolveObjects(repo, [`${id}^{commit}`, `${id}^{tree}`]);
  return commit && tree ? { commit, tree } : undefined;
}

/** Object ids in the order asked, undefined where a name means nothing. Names go by stdin, so none is an option. */
export async function resolveObjects(repo: Repository, names: string[]): Promise<(string | undefined)[]> {
  const stdin = names.map((name) => `${name.includes("\n") ? "" : name}\n`).join("");
  const { stdout } = await runGit(repo, ["cat-file", "--batch-check=%(objectname)"], { stdin, allow: [128] });
  const lines = stdout.toString().split("\n");
  return names.map((_, index) => /^[0-9a-f]{40,64}$/.exec(lines[index] ?? "")?.[0]);
}

export async function currentBranch(repo: Repository): Promise<string | undefined> {
  const ref = await git(repo, ["symbolic-ref", "--quiet", "HEAD"], { allow: [1] });
  return ref.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : undefined;
}

/** The folder of the worktree that has `branch` checked out. */
export async function checkedOutAt(repo: Repository, branch: string): Promise<string | undefined> {
  let folder: string | undefined;
  for (const line of fields(await git(repo, ["worktree", "list", "--porcelain", "-z"]))) {
    if (line.startsWith("worktree ")) folder = line.slice("worktree ".length);
    // git names a submodule's git folder here in place of its checkout.
    if (line === `branch refs/heads/${branch}`) return folder === ownGitDir(repo.root) ? repo.root : folder;
  }
  return undefined;
}

export async function isAncestor(repo: Repository, ancestor: string, descendant: string): Promise<boolean> {
  const args = ["merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant];
  return (await runGit(repo, args, { allow: [1] })).code === 0;
}

/** How many commits `to` has that `from` lacks. */
export async function countCommits(repo: Repository, from: string, to: string): Promise<number> {
  return Number(await git(repo, ["rev-list", "--count", "--end-of-options", `${from}..${to}`, "--"]));
}
