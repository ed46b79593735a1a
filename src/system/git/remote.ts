// What every transfer to or from a remote needs.
import { runGit } from "./command.ts";
import { setting } from "./config.ts";
import type { Repository } from "./repository.ts";

/** Told to ask through a program that refuses, ssh leaves the terminal alone, whatever command starts it. */
export const NO_PROMPTS = { SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force", GCM_INTERACTIVE: "never" };

/** Fetches commits and nothing else. An empty refmap stops git from updating the user's remote-tracking refs. */
export const NARROW_FETCH = [
  "fetch",
  "--quiet",
  "--refmap=",
  "--no-tags",
  "--no-prune",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
];

/** Pushes commits and nothing else, whatever the user's settings would send along. */
export const NARROW_PUSH = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];

/** Whether these commits have LFS files, which git-lfs would move in hooks. crew runs no hooks. */
export async function usesLfs(repo: Repository, commits: string[]): Promise<boolean> {
  if (!(await setting(repo, "filter.lfs.process"))) return false;
  const search = ["grep", "--quiet", "filter=lfs", ...commits, "--", ":(glob)**/.gitattributes"];
  return (await runGit(repo, search, { allow: [1] })).code === 0;
}

const ADDRESS =
  /^(?!file:)(?:([\w+]+):\/\/(?:[^/]*@)?([^/]*?)(?::\d*)?\/|(?:[^/]*@)?([^/:]+):(?!\/\/))\/*(.*?)(?:\.git)?\/*$/;

/** Host and path, which the ssh and https URLs of a repository have in common. Undefined for a local folder. */
export function addressOf(url: string): { scheme: string; host: string; path: string } | undefined {
  const [, scheme = "ssh", urlHost, sshHost, path = ""] = ADDRESS.exec(url) ?? [];
  const host = urlHost ?? sshHost;
  return host ? { scheme, host, path } : undefined;
}
