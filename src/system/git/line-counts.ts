import { fields } from "./command.ts";
import { plainDiff } from "./commits.ts";
import type { Repository } from "./repository.ts";
import { comparisons } from "./submodules.ts";

export interface LineCounts {
  path: string;
  renamedFrom?: string;
  /** Null for a binary file. */
  added: number | null;
  deleted: number | null;
}

/** In the order of `writeDiff`'s patch. */
export async function lineCounts(repo: Repository, from: string, to: string, renames: boolean): Promise<LineCounts[]> {
  const format = ["--numstat", "-z", renames ? "-M" : "--no-renames"];
  const parts = (await comparisons(repo, from, to)).map(async (each) =>
    parseNumstat(`${await plainDiff(each, format)}`, each.prefix),
  );
  return (await Promise.all(parts)).flat();
}

/** Reads the `--numstat -z` format of git's diff commands. */
function parseNumstat(output: string, prefix: string): LineCounts[] {
  const count = (text?: string): number | null => (text === "-" ? null : Number(text));
  const files: LineCounts[] = [];
  const parts = fields(output).values();
  for (const part of parts) {
    const [, added, deleted, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(part) ?? [];
    // A rename has no path of its own, and is followed by both of its names.
    const renamedFrom = path ? undefined : prefix + parts.next().value;
    files.push({
      path: prefix + (path || parts.next().value),
      renamedFrom,
      added: count(added),
      deleted: count(deleted),
    });
  }
  return files;
}
