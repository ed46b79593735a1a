import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest, statOf } from "../../system/git/files.ts";

/**
 * A path that leads to a folder of the user's both for crew and in a sandbox, where the workspace covers their
 * checkout. Here it is a link, and there a mount.
 */
export function linkFromOutside(meta: string, folder: string): string {
  const link = join(meta, "lent", digest(folder));
  if (!statOf(link)) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(folder, link);
  }
  return link;
}
