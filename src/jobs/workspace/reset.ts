import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { ensureFolder, grantAccess, inside, remove, statOf } from "../../system/git/files.ts";
import { differences, emptyTree, GITLINK } from "../../system/git/trees.ts";
import { respell } from "../../system/process/files.ts";
import { type Checkout, type RawPath, raw, readable } from "./checkout.ts";
import { respelt } from "./respelt.ts";
import { innerCheckout, revisionOfLink } from "./submodules.ts";

/** Which untracked paths survive a reset. Paths are relative to the workspace and have no final slash. */
export interface Spared {
  whole(path: string): boolean;
  /** Whether something below this folder may be spared. */
  below(folder: string): boolean;
}

export const NOTHING: Spared = { whole: () => false, below: () => false };

/** Which tracked files a reset has written. */
export interface Rewrite {
  /** The trees that it went between. Without `from`, it wrote them all. */
  from?: string;
  to: string;
  /** `to` is what the last step here left, so the files have the dates that it gave them. */
  stepsOwn: boolean;
  /** Those that a job had edited or touched, in submodules too. */
  restored: RawPath[];
}

/** Leaves exactly the files of `tree`, submodules included, and the untracked paths that are spared. */
export async function reset(checkout: Checkout, tree: string, spared: Spared, prefix = ""): Promise<Rewrite> {
  const { state, dir } = checkout;
  if (!ensureFolder(dir) || !statOf(checkout.index)) state.tree = undefined;
  if (!state.tree) remove(`${checkout.index}.lock`);

  const abandoned = state.tree !== state.base && state.tree !== tree;
  const stepsOwn = state.tree !== state.base && state.tree === tree;
  const links = new Set(state.links.map(({ path }) => path));
  const skip = (path: string): boolean => links.has(path) || spared.whole(prefix + path);
  const [modified, others, attributesChanged] = await Promise.all([
    checkout.modified(),
    checkout.others(["--directory"]),
    survey(checkout, tree),
    // Yielding first lets git start, so that the walks overlap.
    setImmediate().then(() => removeUnlisted(dir, "", skip)),
  ]);

  const rewrite = {
    from: attributesChanged ? undefined : state.tree,
    to: tree,
    stepsOwn,
    restored: modified.map(({ path }) => raw(prefix) + path),
  };
  sweep(checkout, others, spared, prefix);
  if (attributesChanged) {
    // git would leave unchanged files with the line endings and filters of the old attributes.
    await checkout.switchTo(emptyTree(tree));
  }
  if (modified.length > 0 || state.tree !== tree) await checkout.switchTo(tree);
  // A folder that stood where the index had a file or a submodule was not listed before.
  if (modified.length > 0 || abandoned) sweep(checkout, await checkout.others(["--directory"]), spared, prefix);
  await restoreSpelling(checkout);

  for (const link of state.links) {
    const inner = await innerCheckout(checkout, link);
    if (inner) {
      const { tree } = await revisionOfLink(inner, link);
      const { restored } = await reset(inner, tree, spared, `${prefix}${link.path}/`);
      rewrite.restored = rewrite.restored.concat(restored);
    } else if (!spared.whole(prefix + link.path)) {
      remove(join(dir, link.path));
      ensureFolder(join(dir, link.path));
    }
  }
  return rewrite;
}

/** Otherwise a name that a gate or an earlier step left would pass for the next step's rename. */
async function restoreSpelling(checkout: Checkout, done = new Set<RawPath>()): Promise<void> {
  const wrong = (await respelt(checkout)).filter(({ index }) => !done.has(index));
  for (const { disk, index } of wrong) {
    respell(checkout.file(disk), checkout.file(index));
    done.add(index);
  }
  if (wrong.length > 0) await restoreSpelling(checkout, done);
}

/** Brings the list of submodules up to `tree`, and says whether a .gitattributes file changed on the way. */
async function survey(checkout: Checkout, tree: string): Promise<boolean> {
  const { state, source } = checkout;
  const changes = await differences(source, state.base ?? emptyTree(tree), tree);
  for (const { path, before, after } of changes) {
    if (before.mode !== GITLINK && after.mode !== GITLINK) continue;
    const known = state.links.find((link) => link.path === path);
    state.links = state.links.filter((link) => link !== known);
    const folder = inside(checkout.dir, path);
    if (after.mode === GITLINK) state.links.push({ ...known, path, commit: after.id });
    else if (folder) remove(folder);
  }
  const changed = state.base !== undefined && changes.some(({ path }) => basename(path) === ".gitattributes");
  state.base = tree;
  return changed;
}

function sweep(checkout: Checkout, paths: RawPath[], spared: Spared, prefix: string): void {
  for (const listed of paths) {
    const path = listed.replace(/\/$/, "");
    const name = prefix + readable(path);
    if (spared.whole(name)) continue;
    const file = checkout.file(path);
    if (spared.below(name) && statOf(file)?.isDirectory()) {
      const children = readdirSync(file, "latin1").map((child) => `${path}/${child}`);
      sweep(checkout, children, spared, prefix);
      if (readdirSync(file).length > 0) continue;
    }
    remove(file);
  }
}

/** The subfolders of folders that were found in order, valid while their ctime stands. */
const listed = new Map<string, { ctimeMs: number; folders: string[] }>();
/** A folder changed this recently could change again without a new ctime. */
const SETTLED_MS = 1100;

/** Undoes what git cannot see: a `.git` inside a tracked folder, sockets and pipes, and read-only folders. */
function removeUnlisted(dir: string, path: string, skip: (path: string) => boolean): void {
  const folder = `${dir}/${path}`;
  const stat = statOf(folder);
  if (!stat?.isDirectory()) return;
  if ((stat.mode & 0o700) !== 0o700) grantAccess(folder, []);
  let known = listed.get(folder);
  if (known?.ctimeMs !== stat.ctimeMs) {
    known = { ctimeMs: stat.ctimeMs, folders: [] };
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.name === ".git") {
        if (path) remove(`${folder}.git`);
      } else if (entry.isDirectory()) known.folders.push(entry.name);
      else if ((entry.isFIFO() || entry.isSocket()) && !skip(path + entry.name)) remove(folder + entry.name);
    }
    if (Date.now() - stat.ctimeMs > SETTLED_MS) listed.set(folder, known);
  }
  for (const name of known.folders) if (!skip(path + name)) removeUnlisted(dir, `${path}${name}/`, skip);
}
