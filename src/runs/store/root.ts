import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Manifest } from "../../model/run.ts";
import { findRepository } from "../../system/git/repository.ts";
import type { Site } from "./site.ts";

/** Where a run's `root` is now. The folder that holds its record may have been moved or copied since it began. */
export function rootOf({ repo, cwd, env }: Site, { git, root, within }: Manifest): string {
  if (git) return repo?.root ?? root;
  const stayed =
    existsSync(root) && (repo ? findRepository(root, env)?.gitDir === repo.gitDir : `${root}/`.startsWith(`${cwd}/`));
  return stayed || within === undefined ? root : join(repo?.root ?? cwd, within);
}
