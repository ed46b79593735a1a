// Throw-away repositories, for `crew demo` and `crew test`.

import { join } from "node:path";
import { type SimpleGit, simpleGit } from "simple-git";
import { withoutGitLocation } from "../../system/git/command.ts";
import { temporaryFolder } from "../../system/process/temporary.ts";

const SETTINGS = { "user.name": "crew", "user.email": "crew@localhost", "core.excludesFile": "/dev/null" };

export function scratchFolder(purpose: string): string {
  return temporaryFolder(`crew-${purpose}-`);
}

/** Keeps checkouts inside `folder`, and the user's git settings (signing, hooks, templates, ignores) out. */
export function scratchEnv(folder: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const entries = Object.entries(SETTINGS).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...withoutGitLocation(env),
    ...Object.fromEntries(entries),
    GIT_CONFIG_COUNT: String(Object.keys(SETTINGS).length),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    CREW_HOME: join(folder, "checkouts"),
  };
}

/** Makes a repository of the files in `root`, with one commit on `main`. */
export async function startRepository(root: string, env: Record<string, string>): Promise<void> {
  await gitIn(root, env).init(["--initial-branch=main"]);
  await commitAll(root, env, "Start");
}

export async function commitAll(root: string, env: Record<string, string>, message: string): Promise<void> {
  // simple-git waits 50 ms after a command that prints nothing.
  await gitIn(root, env).add(["--all", "--verbose"]).commit(message, ["--allow-empty"]);
}

/** With no home, git finds none of the user's settings. */
function gitIn(root: string, { PATH = "" }: Record<string, string>): SimpleGit {
  const settings = { ...SETTINGS, "commit.gpgSign": "false" };
  const config = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  return simpleGit({ baseDir: root, config, allowConfig: Object.keys(settings) }).env({ PATH });
}
