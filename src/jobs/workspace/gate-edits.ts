// Which tracked files a gate changed. It runs after every gate, so finding none takes one call of git for each part.
import { join } from "node:path";
import { digestFile, statOf } from "../../system/git/files.ts";
import { type Checkout, readable } from "./checkout.ts";
import { twins } from "./respelt.ts";
import type { Slot } from "./slot.ts";
import { STATE_FILE } from "./slot-state.ts";
import { onlyLooksChanged } from "./snapshot.ts";
import { partsOf } from "./submodules.ts";

/** The tracked files that are no longer as set-up left them. Writes nothing into the user's repository. */
export async function editedFiles(slot: Slot, commit: string): Promise<string[]> {
  if (!statOf(slot.dir)?.isDirectory() || !statOf(slot.checkout.index)) return [];
  const bySetup = new Map(slot.state.setup?.output?.edits.map(({ path, digest }) => [path, digest]));
  const since = statOf(join(slot.meta, STATE_FILE))?.mtimeMs ?? 0;
  const edited = [...bySetup].flatMap(([path, digest]) => (digestFile(join(slot.dir, path)) === digest ? [] : path));
  for (const { checkout, prefix } of await partsOf(slot.checkout, commit)) {
    if (!statOf(checkout.dir)?.isDirectory()) continue;
    const isOwn = (path: string): boolean => !bySetup.has(prefix + readable(path));
    edited.push(...(await editedIn(checkout, since, isOwn)).map((path) => prefix + readable(path)));
  }
  return edited.sort();
}

async function editedIn(checkout: Checkout, since: number, isOwn: (path: string) => boolean): Promise<string[]> {
  if (!(await checkout.modified()).some(({ path }) => isOwn(path))) return [];
  // A formatter often writes every file again, whether or not it has anything to change.
  await checkout.refresh();
  const [modified, doubled] = [await checkout.modified(), await twins(checkout)];
  return modified
    .filter((change) => isOwn(change.path) && !onlyLooksChanged(checkout, change, since, { doubled }))
    .map(({ path }) => path);
}
