// The files of `workspace.copy` decide a step's result as the base does, and no commit holds them.
import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../core/state/digest.ts";
import { filesToCopy } from "../../jobs/workspace/copy.ts";
import type { Copies } from "../../model/events.ts";
import { digestFile } from "../../system/git/files.ts";
import type { Repository } from "../../system/git/repository.ts";

/** The run's id salts the digests, since such files hold passwords. */
export async function copiesNow(repo: Repository, globs: string[] | undefined, run: string): Promise<Copies> {
  const contentOf = (file: string): string =>
    digestFile(statSync(file, { throwIfNoEntry: false }) ? realpathSync(file) : file);
  const paths = await filesToCopy(repo, globs);
  return Object.fromEntries(paths.map((path) => [path, digest([run, contentOf(join(repo.root, path))], 16)]));
}

export function differences(before: Copies, after: Copies): string[] {
  return Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
}
