import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Everything of the user's that a failed command must leave as it was: refs, the index's bytes, and every file. */
export function everything(repo, dir = repo.dir) {
  const script =
    "git for-each-ref; cksum < $(git rev-parse --git-path index); find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort";
  return execFileSync("sh", ["-c", script], { cwd: dir, env: repo.env, encoding: "utf8" });
}

/** Another clone, and crew and git in it. */
export function clone(repo, name, ...flags) {
  const dir = join(repo.top, name);
  repo.git("clone", "-q", "--single-branch", ...flags, `file://${repo.dir}`, dir);
  return { dir, crew: (args) => repo.crew(args, { cwd: dir }), git: (...args) => repo.git("-C", dir, ...args) };
}
