import { fields, git, runGit } from "./command.ts";
import type { Repository } from "./repository.ts";
import { submoduleWith } from "./submodules.ts";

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
  const files: string[][] = [];
  for (const line of fields(await git(repo, ["ls-tree", "-r", "-z", "--full-tree", tree]))) {
    const [, type, id = "", path = ""] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(line) ?? [];
    const inner = type === "commit" && (await submoduleWith(repo, tree, path, [id]));
    files.push(inner ? (await filesIn(inner, id)).map((each) => `${path}/${each}`) : [path]);
  }
  return files.flat();
}
