import { constants, copyFileSync, mkdirSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fields, git, type Place } from "../git/command.ts";
import { inside, statOf } from "../git/files.ts";
import type { Repository } from "../git/repository.ts";
import { matcher, namesLiterally, patternsOf } from "../plan/glob.ts";
import { isDependency } from "./package-managers.ts";

/** The untracked files that match `globs`, found without walking folders that cannot hold one. */
export async function untrackedMatching(place: Place, globs: string[], flags: string[] = []): Promise<string[]> {
  if (globs.length === 0) return [];
  const starts = patternsOf(globs).map(({ prefix }) => prefix.replace(/\/$/, "") || ".");
  const args = ["--literal-pathspecs", "ls-files", "-z", "--others", ...flags, "--", ...new Set(starts)];
  // A glob like `**/*.js` does not mean every installed package.
  const packages = globs.some(isDependency);
  return fields(await git(place, args))
    .filter((path) => !path.endsWith("/") && (packages || !isDependency(path)))
    .filter(matcher(globs));
}

/** Brings the user's `paths` into `dir`, and gives those it placed. A file that is already there stays. */
export function copyIn(repo: Repository, dir: string, paths: string[], globs: string[]): string[] {
  return paths.filter((path) => {
    const [from, to] = [join(repo.root, path), inside(dir, path)];
    const stat = statOf(from);
    if (!stat || !to || statOf(to)) return false;
    const target = stat.isSymbolicLink() ? readlinkSync(from) : undefined;
    // Any other link would dangle, or let a step write to the user's own file.
    const local = target && !isAbsolute(target) && !join(dirname(path), target).startsWith("../");
    const asLink = local && !namesLiterally(globs, path);
    if (!asLink && !statSync(from, { throwIfNoEntry: false })?.isFile()) return false;
    mkdirSync(dirname(to), { recursive: true });
    if (asLink) symlinkSync(target, to);
    else copyFileSync(from, to, constants.COPYFILE_FICLONE);
    return true;
  });
}
