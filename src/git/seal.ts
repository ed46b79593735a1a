// Notices changes to the folders that set-up made. No program can set a file's ctime, so one `find` for anything
// changed since the seal is enough, and the inventory is read only when that finds something.
import { readdirSync, readFileSync, type Stats, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { capture } from "../process/capture.ts";
import { toolPath } from "../process/watchdog.ts";
import { fields } from "./command.ts";
import { inside, parentsOf, remove, statOf } from "./files.ts";

/** For each folder, its inode and a signature of each entry. */
type Inventory = Map<string, { inode: number; entries: [string, string][] }>;

/** The workspace, and the slot's folder for crew's own files. */
export interface Where {
  dir: string;
  meta: string;
}

export async function seal({ dir, meta }: Where, folders: string[]): Promise<void> {
  const inventory: Inventory = new Map();
  const visit = (folder: string, inode: number): void => {
    const entries: [string, string][] = [];
    for (const name of readdirSync(join(dir, folder))) {
      const stat = statOf(join(dir, folder, name));
      if (stat) entries.push([name, signature(stat)]);
      if (stat?.isDirectory()) visit(`${folder}/${name}`, stat.ino);
    }
    inventory.set(folder, { inode, entries });
  };
  for (const folder of folders) visit(folder, statSync(join(dir, folder)).ino);
  writeFileSync(join(meta, "inventory.json"), JSON.stringify([...inventory]));
  await stamp(meta);
}

export function sealedAt(meta: string): number {
  return statOf(join(meta, "sealed"))?.mtimeMs ?? 0;
}

/** Waits for the file system's clock to tick, so that any later change is strictly newer. */
async function stamp(meta: string): Promise<void> {
  writeFileSync(join(meta, "sealed"), "sealed");
  do {
    await sleep(1);
    writeFileSync(join(meta, "tick"), "tick");
  } while (statSync(join(meta, "tick")).mtimeMs === sealedAt(meta));
}

/**
 * Removes what was added to the folders, and says whether all else is as set-up left it. Without `thorough` only
 * folders are looked at, which finds everything but a file edited in place.
 */
export async function restoreSeal(
  where: Where,
  folders: string[],
  thorough: boolean,
  keep: (path: string) => boolean,
): Promise<boolean> {
  const { dir, meta } = where;
  if (!folders.every((folder) => inside(dir, folder) && statOf(join(dir, folder))?.isDirectory())) return false;
  if (!thorough && (await changedSinceSeal(where, folders, ["-type", "d"]))?.every(keep)) return true;
  const all = await changedSinceSeal(where, folders, []);
  if (!all) return false;
  const changed = all.filter((path) => !keep(path));
  if (changed.length === 0) return true;

  const inventory: Inventory = new Map(JSON.parse(readFileSync(join(meta, "inventory.json"), "utf8")));
  const listings = new Map<string, Map<string, string>>();
  const entriesOf = (folder: string): Map<string, string> => {
    const entries = listings.get(folder) ?? new Map(inventory.get(folder)?.entries);
    listings.set(folder, entries);
    return entries;
  };
  const sheltering = new Set(all.filter(keep).flatMap((path) => [path, ...parentsOf(path)]));
  const discard = (path: string): void => {
    if (!sheltering.has(path)) remove(join(dir, path));
    else if (!keep(path)) for (const name of readdirSync(join(dir, path))) discard(`${path}/${name}`);
  };
  for (const path of changed) {
    const stat = statOf(join(dir, path));
    const folder = inventory.get(path);
    const recorded = entriesOf(dirname(path)).get(basename(path));
    if (folder) {
      if (!stat?.isDirectory() || stat.ino !== folder.inode) return false;
      const present = new Set(readdirSync(join(dir, path)));
      if (folder.entries.some(([name]) => !present.has(name) && !keep(`${path}/${name}`))) return false;
      for (const name of present) if (!entriesOf(path).has(name)) discard(`${path}/${name}`);
    } else if (recorded) {
      // pnpm and uv link files from a shared store, and every new link elsewhere moves their ctime.
      if (!stat || !recorded.endsWith("shared") || signature(stat).split(" ")[0] !== recorded.split(" ")[0])
        return false;
    }
  }
  // What `keep` shelters is no longer set-up's, and must be found again by a lease that keeps less.
  if (changed.length === all.length) await stamp(meta);
  return true;
}

function signature(stat: Stats): string {
  return `${stat.ino}:${stat.size}:${stat.mode}:${stat.mtimeMs} ${stat.nlink > 1 ? "shared" : "own"}`;
}

/** Undefined when the folders cannot be searched. */
async function changedSinceSeal(
  { dir, meta }: Where,
  folders: string[],
  filter: string[],
): Promise<string[] | undefined> {
  const changed: string[][] = [];
  for (let start = 0; start < folders.length; start += FOLDERS_PER_SEARCH) {
    const roots = folders.slice(start, start + FOLDERS_PER_SEARCH).map((folder) => `./${folder}`);
    const search = ["find", ...roots, ...filter, "-cnewer", join(meta, "sealed"), "-print0"];
    const { code, stdout } = await capture(search, { cwd: dir, env: { PATH: toolPath() } });
    if (code !== 0) return undefined;
    changed.push(fields(stdout.toString()).map((path) => path.slice(2)));
  }
  return changed.flat();
}

const FOLDERS_PER_SEARCH = 500;
