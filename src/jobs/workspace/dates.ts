// make and its kind go by dates. They have to find changes newer than the other files, as after a `git pull`, or a
// tracked file that is generated would pass for up to date because a reset has just written it.
import { lutimesSync } from "node:fs";
import { statOf } from "../../system/git/files.ts";
import { fileDifferences } from "../../system/git/submodules.ts";
import { type Checkout, type RawPath, raw, readable } from "./checkout.ts";
import type { LeaseRequest } from "./lease-request.ts";
import type { Rewrite } from "./reset.ts";
import { inputTest, type Setup } from "./setup-reuse.ts";
import { partsOf } from "./submodules.ts";

/** In milliseconds: well above what a date loses as a floating-point number of seconds. */
const APART = 0.005;

/**
 * The revision is checked out, after these `rewrites`. What has changed since each commit of `since` becomes newer than
 * all else, in turn. Dates that are in that order already stay, which keeps builds incremental. So do those of the
 * inputs of a `setup` that is kept, which must not look newer than its output.
 */
export async function dateChanges(
  checkout: Checkout,
  { revision, purpose, base, since = base ? [base] : [] }: LeaseRequest,
  rewrites: Rewrite[],
  setup: Setup | undefined,
): Promise<void> {
  const restored = new Set(rewrites.flatMap((rewrite) => rewrite.restored));
  for (const { path } of setup?.output?.edits ?? []) restored.delete(raw(path));
  const switches = rewrites.filter(({ from, to }) => from !== to);
  // git misses a file that a step wrote again within a second of its checkout, so a gate counts on no order there.
  const doubted = purpose === "gate" && rewrites.some(({ stepsOwn }) => stepsOwn) ? since.at(-1) : undefined;
  const between = async (from: string, to: string): Promise<RawPath[]> =>
    (await fileDifferences(checkout.source, from, to)).map(({ path }) => raw(path));
  const feedsSetup = setup?.output ? inputTest(setup.follows) : () => false;

  let last = 0;
  for (const commit of new Set(since)) {
    let inOrder = last === 0 && restored.size === 0 && commit !== doubted;
    if (commit === revision.commit || (inOrder && switches.length === 0)) continue;
    const changed = new Set(await between(commit, revision.tree));
    if (changed.size === 0) continue;
    for (const { from, to } of switches)
      inOrder &&= from !== undefined && (await between(from, to)).every((path) => changed.has(path));
    if (inOrder) continue;
    const paths = [...changed].filter((path) => !restored.has(path) && !feedsSetup(readable(path)));
    // The file system's own clock is coarse, and would give them the same date as the files just written.
    last = dateFrom(Math.max(last, Date.now()) + 1, checkout, paths);
  }
  for (const part of last > 0 ? await partsOf(checkout, revision.commit) : []) await part.checkout.refresh();
}

/** They keep their own order, in which a source that a step edited last is newer than what it generated. Gives the end. */
function dateFrom(start: number, checkout: Checkout, paths: RawPath[]): number {
  const files = paths.flatMap((path) => {
    const file = checkout.file(path);
    const stat = statOf(file);
    return stat?.isFile() ? { file, was: stat.mtimeMs } : [];
  });
  let date = start;
  for (const [index, { file, was }] of files.sort((a, b) => a.was - b.was).entries()) {
    if (was !== files[index - 1]?.was) date += APART;
    lutimesSync(file, date / 1000, date / 1000);
  }
  return date;
}
