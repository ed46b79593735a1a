// The git settings that decide which files a job sees, which of its edits count and who their author is. A worker takes
// them from the run's clone. Otherwise a gate could pass on an empty submodule, or a local ignore rule drop an edit.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../model/errors.ts";
import { oneLine } from "../../model/text.ts";
import { git } from "../../system/git/command.ts";
import { identity } from "../../system/git/config.ts";
import type { Repository } from "../../system/git/repository.ts";
import { copyOfSubmodule, submoduleNames } from "../../system/git/submodules.ts";

export interface GitSettings {
  /** The ignore rules that no commit holds. */
  excludes: string;
  /** Those of the base that the run's clone has a copy of, however deep. */
  submodules: string[];
  author: { name: string; email: string };
}

export async function gitSettingsOf(repo: Repository, baseTree: string): Promise<GitSettings> {
  const { XDG_CONFIG_HOME, HOME = "" } = repo.env;
  const global =
    (await git(repo, ["config", "--type=path", "core.excludesFile"], { allow: [1] })) ||
    join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/ignore");
  const files = [resolve(repo.root, global), join(repo.gitDir, "info/exclude")].filter((file) => existsSync(file));
  return {
    excludes: files.map((file) => readFileSync(file, "utf8")).join("\n"),
    submodules: await copiedSubmodules(repo, baseTree),
    author: await identity(repo, "author"),
  };
}

/** The worker's clone as a job has to see it. The rules are written to `folder`. */
export async function withGitSettings(
  repo: Repository,
  { excludes, submodules, author }: GitSettings,
  baseTree: string,
  folder: string,
): Promise<Repository> {
  const here = submodules.length > 0 ? await copiedSubmodules(repo, baseTree) : [];
  const missing = submodules.find((path) => !here.includes(path));
  if (missing) {
    throw new UserError(
      `its clone lacks the submodule ${missing}`,
      `run git submodule update --init --recursive in ${repo.root}`,
    );
  }
  // git has no setting that leaves this file out.
  const own = join(repo.gitDir, "info/exclude");
  const shared = new Set(rulesIn(excludes));
  const extra = existsSync(own) && rulesIn(readFileSync(own, "utf8")).find((rule) => !shared.has(rule));
  if (extra) {
    throw new UserError(
      `its clone has the ignore rule "${oneLine(extra)}", which the run's lacks, so it could drop a step's files`,
      `take that line out of ${own}`,
    );
  }
  const file = join(folder, "excludes");
  writeFileSync(file, excludes);
  const count = Number(repo.env.GIT_CONFIG_COUNT ?? 0);
  const setting = { [`GIT_CONFIG_KEY_${count}`]: "core.excludesFile", [`GIT_CONFIG_VALUE_${count}`]: file };
  const signed = { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email };
  return { ...repo, env: { ...repo.env, ...setting, GIT_CONFIG_COUNT: `${count + 1}`, ...signed } };
}

function rulesIn(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith("#"));
}

async function copiedSubmodules(repo: Repository, treeish: string): Promise<string[]> {
  const gitmodules = `--blob=${treeish}:.gitmodules`;
  const found: string[] = [];
  for (const path of (await submoduleNames(repo, gitmodules)).keys()) {
    const commit = await git(repo, ["rev-parse", "--verify", "--quiet", `${treeish}:${path}`], { allow: [1] });
    const copy = commit && (await copyOfSubmodule(repo, path, gitmodules));
    if (copy) found.push(path, ...(await copiedSubmodules(copy, commit)).map((inner) => `${path}/${inner}`));
  }
  return found;
}
