import { join, posix } from "node:path";
import { reusableOf } from "../core/reuse.ts";
import type { Reusable } from "../core/turn.ts";
import { namesIn, statOf } from "../git/files.ts";
import { runIds } from "../journal/store.ts";
import { listSome } from "../model/text.ts";
import type { OwnedRun } from "./owned.ts";
import { StoredRun } from "./stored.ts";

/** The results of the run that `--reuse` names, if both runs begin with the same files. */
export async function findReusable(run: OwnedRun): Promise<Map<string, Reusable> | undefined> {
  const { site, state } = run;
  const { git, root, definitionFiles, options } = state.manifest;
  const id = options.reuse as string;
  const decline = (why: string): undefined => {
    if (!run.started) run.record({ type: "notice", message: `Nothing of run ${id} is reused: ${why}.` });
  };
  if (![...runIds(site.store)].includes(id)) return decline("it is no longer stored");
  const { state: earlier, events } = new StoredRun(site, id);
  if (!git !== !earlier.manifest.git) return decline("it had another kind of workspace");
  const definitions = new Set([...definitionFiles, ...earlier.manifest.definitionFiles]);
  if (!git) {
    if (root !== earlier.manifest.root) return decline(`it ran in ${earlier.manifest.root}`);
    const [path] = touchedSince(root, events.at(-1)?.at ?? 0, definitions, site.store);
    if (path) return decline(`${path} has changed since`);
  } else if (earlier.manifest.git && site.repo) {
    const { changesBetween } = await import("../git/commits.ts");
    const changes = await changesBetween(site.repo, earlier.manifest.git.base.tree, git.base.tree);
    const paths = changes.map(({ path }) => path).filter((path) => !definitions.has(path));
    if (paths.length > 0) return decline(`its base differs in ${listSome(paths)}`);
  }
  return reusableOf(earlier);
}

/** Without commits, change times are all there is to compare. A folder's stands for what was deleted from it. */
function* touchedSince(
  root: string,
  time: number,
  definitions: Set<string>,
  store: string,
  folder = ".",
): Generator<string> {
  // Events are timed in whole milliseconds.
  const isLater = (ms = 0): boolean => Math.floor(ms) > time;
  let replaced = false;
  for (const name of namesIn(join(root, folder))) {
    const path = posix.join(folder, name);
    if (name === ".git" || join(root, path) === store) continue;
    const stat = statOf(join(root, path));
    // Many editors save by replacing the file, which changes its folder too.
    if (definitions.has(path)) replaced ||= isLater(stat?.birthtimeMs);
    else if (stat?.isDirectory()) yield* touchedSince(root, time, definitions, store, path);
    else if (isLater(stat?.ctimeMs)) yield path;
  }
  if (!replaced && isLater(statOf(join(root, folder))?.ctimeMs)) yield `${folder}/`;
}
