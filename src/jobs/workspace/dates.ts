// make and its kind go by dates. They have to find the run's changes newer than the other files, as after a `git pull`,
// or a tracked file that is generated would pass for up to date because a reset has just put it back.
import { lutimesSync } from "node:fs";
import { statOf } from "../../system/git/files.ts";
import { differences } from "../../system/git/trees.ts";
import { type Checkout, type RawPath, raw } from "./checkout.ts";
import type { Rewrite } from "./reset.ts";

/** `tree` is checked out, after these `rewrites`. Dates that are in order stay, which keeps builds incremental. */
export async function dateChanges(
  checkout: Checkout,
  { base, tree }: { base: string; tree: string },
  rewrites: Rewrite[],
  setupsOwn: string[],
): Promise<void> {
  const restored = new Set(rewrites.flatMap((rewrite) => rewrite.restored));
  for (const path of setupsOwn) restored.delete(raw(path));
  const switches = rewrites.filter(({ from, to }) => from !== to);
  if (restored.size + switches.length === 0) return;
  const between = async (from: string, to: string): Promise<RawPath[]> =>
    (await differences(checkout.source, from, to)).map(({ path }) => raw(path));
  const changed = new Set(await between(base, tree));
  if (changed.size === 0) return;
  let inOrder = restored.size === 0;
  for (const { from, to } of switches)
    inOrder &&= from !== undefined && (await between(from, to)).every((path) => changed.has(path));
  if (inOrder) return;

  // The file system's own clock is coarse, and would give them the same date as the files just written.
  const now = (Date.now() + 1) / 1000;
  for (const path of changed) {
    const file = checkout.file(path);
    if (!restored.has(path) && statOf(file)?.isFile()) lutimesSync(file, now, now);
  }
  await checkout.run(["update-index", "-q", "--ignore-submodules", "--refresh"], { allow: [1] });
}
