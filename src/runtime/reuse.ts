import { reusableOf } from "../core/reuse.ts";
import type { Reusable } from "../core/turn.ts";
import { runIds } from "../journal/store.ts";
import { listSome } from "../model/text.ts";
import type { OwnedRun } from "./owned.ts";
import { StoredRun } from "./stored.ts";

/** The results of the run that `--reuse` names, if both runs begin with the same files. */
export async function findReusable(run: OwnedRun): Promise<Map<string, Reusable> | undefined> {
  const { site, state } = run;
  const { git, definitionFiles, options } = state.manifest;
  const id = options.reuse as string;
  const decline = (why: string): undefined => {
    if (!run.started) run.record({ type: "notice", message: `Nothing of run ${id} is reused: ${why}.` });
  };
  if (![...runIds(site.store)].includes(id)) return decline("it is no longer stored");
  const earlier = new StoredRun(site, id).state;
  if (!git !== !earlier.manifest.git) return decline("it had another kind of workspace");
  if (git && earlier.manifest.git && site.repo) {
    const { changesBetween } = await import("../git/commits.ts");
    const definitions = new Set([...definitionFiles, ...earlier.manifest.definitionFiles]);
    const changes = await changesBetween(site.repo, earlier.manifest.git.base.tree, git.base.tree);
    const paths = changes.map(({ path }) => path).filter((path) => !definitions.has(path));
    if (paths.length > 0) return decline(`its base differs in ${listSome(paths)}`);
  }
  return reusableOf(earlier);
}
