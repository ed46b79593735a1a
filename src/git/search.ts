import { fields, git, runGit } from "./command.ts";
import type { Repository } from "./repository.ts";

const PATHS_PER_SEARCH = 200;

/** The files of a tree, among `paths` if given, that hold any of `texts`. The texts stay out of git's arguments. */
export async function filesHolding(
  repo: Repository,
  tree: string,
  texts: string[],
  paths?: string[],
): Promise<string[]> {
  const flags = ["-l", "-z", "-F", "--text", "--no-color", "--full-name", "--no-recurse-submodules", "-f", "-"];
  const found: string[] = [];
  for (let start = 0; start < (paths?.length ?? 1); start += PATHS_PER_SEARCH) {
    const some = paths?.slice(start, start + PATHS_PER_SEARCH) ?? [];
    const args = ["--literal-pathspecs", "grep", ...flags, tree, "--", ...some];
    const { stdout } = await runGit(repo, args, { stdin: `${texts.join("\n")}\n`, allow: [1] });
    for (const name of fields(stdout.toString())) found.push(name.slice(tree.length + 1));
  }
  return found;
}

export async function filesIn(repo: Repository, tree: string): Promise<string[]> {
  return fields(await git(repo, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tree]));
}
