// Where the file system ignores case, git takes README.md for the Readme.md of its index, and sees no rename.

import { groupBy } from "../../model/group-by.ts";
import { fields } from "../../system/git/command.ts";
import { parentsOf } from "../../system/git/files.ts";
import { type Checkout, type RawPath, readable } from "./checkout.ts";

export interface Respelt {
  /** A file or folder as it is named on disk, and in the index. Only their last names differ. */
  disk: RawPath;
  index: RawPath;
  /** The index's entries at or below it. */
  entries: RawPath[];
}

/** The outermost paths that are spelt differently on disk. */
export async function respelt(checkout: Checkout): Promise<Respelt[]> {
  if (!checkout.ignoresCase) return [];
  const others = await checkout.list(["-c", "core.ignorecase=false", "ls-files", "-z", "--others", "--directory"]);
  if (others === "") return [];
  // Folders that the index spells in two ways are one on disk, through no step's doing. So parents must be the same.
  const fold = (path: RawPath): string => readable(path).replace(/[^/]+$/, (name) => name.toLowerCase());
  const onDisk = new Map(
    fields(others)
      .map((listed) => listed.replace(/\/$/, ""))
      .map((path) => [fold(path), path]),
  );
  const found = new Map<RawPath, Respelt>();
  for (const entry of await checkout.tracked()) {
    for (const index of [...parentsOf(entry), entry]) {
      const disk = onDisk.get(fold(index));
      if (disk === undefined || disk === index) continue;
      found.set(index, found.get(index) ?? { disk, index, entries: [] });
      found.get(index)?.entries.push(entry);
    }
  }
  return [...found.values()];
}

/** Tracked files whose names differ only in case. They are one file on disk, so all but one look changed. */
export async function twins(checkout: Checkout): Promise<Set<RawPath>> {
  const tracked = checkout.ignoresCase ? await checkout.tracked() : [];
  const groups = groupBy(tracked, (path) => readable(path).toLowerCase());
  return new Set([...groups.values()].filter((group) => group.length > 1).flat());
}
