// make and its kind go by dates. They have to find changes newer than the other files, as after a `git pull`, or a
// tracked file that is generated would pass for up to date because a reset has just written it.
import { lutimesSync } from "node:fs";
import { statOf } from "../../system/git/files.ts";
import { fileDifferences } from "../../system/git/submodules.ts";
import { type Checkout, type RawPath, raw } from "./checkout.ts";
import type { LeaseRequest } from "./lease-request.ts";
import type { Rewrite } from "./reset.ts";
import { partsOf } from "./submodules.ts";

/**
 * The revision is checked out, after these `rewrites`. What has changed since each commit of `since` becomes newer than
 * all else, in turn. Dates that are in that order already stay, which keeps builds incremental. A gate does not count
 * on that for the latest changes, as git misses a file that is written again within the same second.
 */
export async function dateChanges(
  checkout: Checkout,
  { revision, purpose, base, since = base ? [base] : [] }: LeaseRequest,
  rewrites: Rewrite[],
  setupsOwn: string[],
): Promise<void> {
  const restored = new Set(rewrites.flatMap((rewrite) => rewrite.restored));
  for (const path of setupsOwn) restored.delete(raw(path));
  const switches = rewrites.filter(({ from, to }) => from !== to);
  const between = async (from: string, to: string): Promise<RawPath[]> =>
    (await fileDifferences(checkout.source, from, to)).map(({ path }) => raw(path));

  let date = 0;
  for (const commit of new Set(since)) {
    let inOrder = date === 0 && restored.size === 0 && !(purpose === "gate" && commit === since.at(-1));
    if (commit === revision.commit || (inOrder && switches.length === 0)) continue;
    const changed = new Set(await between(commit, revision.tree));
    if (changed.size === 0) continue;
    for (const { from, to } of switches)
      inOrder &&= from !== undefined && (await between(from, to)).every((path) => changed.has(path));
    if (inOrder) continue;
    // The file system's own clock is coarse, and would give them the same date as the files just written.
    date = Math.max(date, Date.now()) + 1;
    for (const path of changed) {
      const file = checkout.file(path);
      if (!restored.has(path) && statOf(file)?.isFile()) lutimesSync(file, date / 1000, date / 1000);
    }
  }
  for (const part of date > 0 ? await partsOf(checkout, revision.commit) : []) await part.checkout.refresh();
}
