// Throw-away repositories, for `crew demo` and `crew test`.
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, withoutGitLocation } from "../git/command.ts";

export function scratchFolder(purpose: string): string {
  return realpathSync(mkdtempSync(join(tmpdir(), `crew-${purpose}-`)));
}

/** Keeps checkouts inside `folder`, and the user's git settings (signing, hooks, templates, ignores) out. */
export function scratchEnv(folder: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const settings = { "user.name": "crew", "user.email": "crew@localhost", "core.excludesFile": "/dev/null" };
  const entries = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...withoutGitLocation(env),
    ...Object.fromEntries(entries),
    GIT_CONFIG_COUNT: String(Object.keys(settings).length),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    CREW_HOME: join(folder, "checkouts"),
  };
}

/** Makes a repository of the files in `root`, with one commit on `main`. */
export async function startRepository(root: string, env: Record<string, string>): Promise<void> {
  await git({ root, env }, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  await commitAll(root, env, "Start");
}

export async function commitAll(root: string, env: Record<string, string>, message: string): Promise<void> {
  await git({ root, env }, ["add", "--all"]);
  await git({ root, env }, ["commit", "--quiet", "--allow-empty", "--message", message]);
}
