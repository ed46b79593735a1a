import { rmSync } from "node:fs";
import { join } from "node:path";
import { OBJECT_ID } from "../../model/revision.ts";
import { temporaryFolder } from "../process/temporary.ts";
import { configFlags, git, type Place, terminated } from "./command.ts";
import type { Repository } from "./repository.ts";

/** One side of a difference. The mode is ABSENT where the path does not exist. */
export interface Entry {
  mode: string;
  id: string;
}

export interface Difference {
  path: string;
  before: Entry;
  after: Entry;
}

export const ABSENT = "000000";
export const GITLINK = "160000";

const REMEMBERED = 64;
const recent = new Map<string, Difference[]>();

/** The paths that differ between two trees or commits. The scope check and the next lease ask the same question. */
export async function differences(repo: Repository, from: string, to: string): Promise<Difference[]> {
  if (from === to) return [];
  const key = `${from} ${to}`;
  const args = [
    "diff-tree",
    "-r",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
    "--end-of-options",
    from,
    to,
    "--",
  ];
  const found = recent.get(key) ?? parseRaw(await git(repo, args));
  if (OBJECT_ID.test(from) && OBJECT_ID.test(to) && found.length <= 1000) recent.set(key, found);
  if (recent.size > REMEMBERED) recent.delete(recent.keys().next().value ?? "");
  return found;
}

/** Reads the `--raw -z` format of git's diff commands. */
export function parseRaw(output: string): Difference[] {
  return Array.from(
    output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/gy),
    ([, oldMode = "", mode = "", oldId = "", id = "", path = ""]) => ({
      path,
      before: { mode: oldMode, id: oldId },
      after: { mode, id },
    }),
  );
}

/** The id of the empty tree, which every repository knows, in the hash that `sample` uses. */
export function emptyTree(sample: string): string {
  return sample.length === 40
    ? "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
    : "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
}

/** An index of crew's own must be whole and self-contained, whatever the user prefers for theirs. */
export const PLAIN_INDEX: string[] = configFlags([
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "index.sparse=false",
]);

/** Lets `fill` build an index that is thrown away, and gives the tree that it held. */
export async function buildTree(place: Place, fill: (scratch: Place, index: string) => Promise<void>): Promise<string> {
  const folder = temporaryFolder("crew-index-");
  const index = join(folder, "index");
  const scratch = { root: place.root, env: { ...place.env, GIT_INDEX_FILE: index } };
  try {
    await fill(scratch, index);
    return await writeTree(scratch);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A tree with these entries put in or, where they are absent, taken out. */
export async function withEntries(
  place: Place,
  tree: string,
  entries: { path: string; after: Entry }[],
): Promise<string> {
  if (entries.length === 0) return tree;
  return buildTree(place, async (scratch) => {
    await git(scratch, [...PLAIN_INDEX, "read-tree", tree]);
    await setEntries(scratch, entries);
  });
}

export function writeTree(place: Place): Promise<string> {
  // Checking every object would cost a look-up for each file, and a download in a partial clone.
  return git(place, [...PLAIN_INDEX, "write-tree", "--missing-ok"]);
}

/** Puts entries into an index, or removes those that are absent. */
export async function setEntries(place: Place, entries: { path: string; after: Entry }[]): Promise<void> {
  if (entries.length === 0) return;
  const stdin = terminated(entries.map(({ path, after }) => `${after.mode} ${after.id}\t${path}`));
  await git(place, [...PLAIN_INDEX, "update-index", "-z", "--index-info"], { stdin });
}
