import { constants, copyFileSync, existsSync, mkdirSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fields, git, type Place, terminated } from "../../system/git/command.ts";
import { inside, statOf } from "../../system/git/files.ts";
import { type Repository, repositoryAt } from "../../system/git/repository.ts";
import { submoduleNames } from "../../system/git/submodules.ts";
import { matcher, namesLiterally, patternsOf } from "../../workflow/graph/glob.ts";
import { copiesAny, INCLUDE_FILE } from "./include-file.ts";
import { isDependency } from "./package-managers.ts";

/** The user's untracked files that match `globs`, those in submodules included. By default, those of INCLUDE_FILE. */
export async function filesToCopy(repo: Repository, globs: string[] | undefined, at = ""): Promise<string[]> {
  if (!globs) return included(repo);
  const found = [await untrackedMatching(repo, globs, at)];
  const gitmodules = join(repo.root, ".gitmodules");
  if (globs.length > 0 && existsSync(gitmodules)) {
    for (const path of (await submoduleNames(repo, `--file=${gitmodules}`)).keys()) {
      const inner = repositoryAt(join(repo.root, path), repo.env);
      if (inner?.root.startsWith(`${repo.root}/`)) found.push(await filesToCopy(inner, globs, `${at}${path}/`));
    }
  }
  return found.flat();
}

/** The file is written like a .gitignore, and counts for ignored files only. Packages are set-up's to install. */
async function included(repo: Repository): Promise<string[]> {
  if (!copiesAny(repo.root, undefined)) return [];
  const listed = fields(await git(repo, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`]));
  // Without the dot, a name that starts with a colon would be read as a pattern.
  const paths = listed.filter((path) => !path.endsWith("/") && !isDependency(path)).map((path) => `./${path}`);
  const ignored = await git(repo, ["check-ignore", "-z", "--stdin"], { stdin: terminated(paths), allow: [1] });
  return fields(ignored).map((path) => path.slice(2));
}

/**
 * The untracked files that match `globs`, found without walking folders that cannot hold one. `at` is where `place`
 * lies: empty, or a submodule's path and a slash.
 */
export async function untrackedMatching(
  place: Place,
  globs: string[],
  at: string,
  flags: string[] = [],
): Promise<string[]> {
  const starts = patternsOf(globs)
    .filter(({ prefix }) => prefix.startsWith(at) || at.startsWith(prefix))
    .map(({ prefix }) => prefix.slice(at.length).replace(/\/$/, "") || ".");
  if (starts.length === 0) return [];
  const args = ["--literal-pathspecs", "ls-files", "-z", "--others", ...flags, "--", ...new Set(starts)];
  // A glob like `**/*.js` does not mean every installed package.
  const packages = globs.some(isDependency);
  return fields(await git(place, args))
    .map((path) => at + path)
    .filter((path) => !path.endsWith("/") && (packages || !isDependency(path)))
    .filter(matcher(globs));
}

/** Brings the user's `paths` into `dir`, and gives those it placed. A file that is already there stays. */
export function copyIn(repo: Repository, dir: string, paths: string[], globs: string[] | undefined): string[] {
  return paths.filter((path) => {
    const [from, to] = [join(repo.root, path), inside(dir, path)];
    const stat = statOf(from);
    if (!stat || !to || statOf(to)) return false;
    const target = stat.isSymbolicLink() ? readlinkSync(from) : undefined;
    // Any other link would dangle, or let a step write to the user's own file.
    const local = target && !isAbsolute(target) && !join(dirname(path), target).startsWith("../");
    const asLink =
      local && (globs ? !namesLiterally(globs, path) : !statSync(from, { throwIfNoEntry: false })?.isFile());
    if (!asLink && !statSync(from, { throwIfNoEntry: false })?.isFile()) return false;
    mkdirSync(dirname(to), { recursive: true });
    if (asLink) symlinkSync(target, to);
    else copyFileSync(from, to, constants.COPYFILE_FICLONE);
    return true;
  });
}
