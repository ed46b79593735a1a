// The files that a step's `writes` names one by one. They are its change even where git ignores them.
import { inside, statOf } from "../../system/git/files.ts";
import { matcher } from "../../workflow/graph/glob.ts";
import { normalise } from "../../workflow/graph/glob-pattern.ts";

export interface Scope {
  writes: string[];
  /** Ignored files that are meant to stay so: the step's `artifacts`, and `keep`. */
  spared: string[];
  /** Each path that `writes` may name, with the stamp that it had when the step began. */
  named: [path: string, stamp: string][];
}

export function scopeIn(dir: string, writes: string[], artifacts: string[], keep: string[]): Scope {
  const isArtifact = matcher(artifacts);
  const paths = [...new Set(writes.map(normalise))].filter((path) => !isArtifact(path));
  return { writes, spared: [...artifacts, ...keep], named: paths.map((path) => [path, stampOf(dir, path)]) };
}

/** The named files that have been written since. */
export function writtenIn(dir: string, scope: Scope | undefined): string[] {
  return (scope?.named ?? []).flatMap(([path, stamp]) => (["", stamp].includes(stampOf(dir, path)) ? [] : [path]));
}

/** Empty where there is no file. */
function stampOf(dir: string, path: string): string {
  const file = inside(dir, path);
  const stat = file ? statOf(file) : undefined;
  return stat?.isFile() || stat?.isSymbolicLink() ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : "";
}
