// What git knows of a run's changes. Unlike the journal, that was never masked, so it is masked here.
import { secretNames } from "../core/actions.ts";
import type { State } from "../core/state.ts";
import { fields, GitError, runGit } from "../git/command.ts";
import { findSecrets, type Secrets } from "../process/secrets.ts";
import type { Site } from "../runtime/site.ts";

export interface ChangedFile {
  path: string;
  renamedFrom?: string;
  /** Lines; null for a binary file. */
  added: number | null;
  deleted: number | null;
}

/** In the order of git's patch. Null if the commits are not in this repository. */
export async function changedFiles(site: Site, state: State, from: string, to: string): Promise<ChangedFile[] | null> {
  if (!site.repo) return null;
  if (from === to) return [];
  const args = ["diff-tree", "-r", "-M", "--numstat", "-z", "--ignore-submodules=none", "--end-of-options", from, to];
  const result = await runGit(site.repo, args).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
  });
  if (!result) return null;
  const { mask } = secretsOf(site, state);
  const files: ChangedFile[] = [];
  const parts = fields(result.stdout.toString()).values();
  for (const part of parts) {
    const [, added, deleted, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(part) ?? [];
    // A rename has no path of its own, and is followed by both of its names.
    const renamedFrom = path ? undefined : mask(parts.next().value ?? "");
    const counts = { added: countOf(added), deleted: countOf(deleted) };
    files.push({ path: mask(path || (parts.next().value ?? "")), renamedFrom, ...counts });
  }
  return files;
}

export function secretsOf({ env }: Site, { manifest }: State): Secrets {
  return findSecrets(env, secretNames(manifest.workflow));
}

function countOf(text: string | undefined): number | null {
  return text === "-" ? null : Number(text);
}
