// The credentials that a job's workspace holds, and those that its install may use.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { withoutCredentials } from "../../secrets/credentials.ts";
import { secretsInFile } from "../../secrets/in-files.ts";
import type { Repository } from "../../system/git/repository.ts";
import { filesToCopy } from "./copy.ts";

const MAX_SETTINGS_BYTES = 256 * 1024;
/** What package managers, and git on their behalf, read by themselves. */
const FOR_INSTALLS =
  /^(?:(?:P?NPM|YARN|BUN|COREPACK|UV|PIP|POETRY|BUNDLE|COMPOSER|CARGO|GIT_CONFIG)_.*|NODE_AUTH_TOKEN|GO(?:PROXY|AUTH)|SSH_AUTH_SOCK)$/i;
const INSTALL_SETTINGS = [".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".bunfig.toml"];

/** The secrets in the user's files that `workspace.copy` brings, as if they were variables. */
export async function copiedSecrets(repo: Repository, globs: string[] | undefined): Promise<Record<string, string>> {
  const paths = await filesToCopy(repo, globs);
  return Object.fromEntries(paths.flatMap((path) => secretsInFile(path, settingsIn(join(repo.root, path)))));
}

/**
 * An install runs the scripts of packages that agents chose, so it gets the credentials of registries and no others.
 * Those include any that the user's own settings name, in `root` or at home, where no agent writes.
 */
export function installEnvironment(
  env: Record<string, string>,
  root: string,
  declared: string[],
): Record<string, string> {
  const files = [root, env.HOME ?? root].flatMap((folder) => INSTALL_SETTINGS.map((name) => join(folder, name)));
  const settings = [...files, env.NPM_CONFIG_USERCONFIG ?? ""].map(settingsIn).join("\n");
  const named = new Set(settings.match(/(?<=\$\{?)\w+/g));
  const kept = Object.entries(env).filter(([name]) => FOR_INSTALLS.test(name) || named.has(name));
  return { ...withoutCredentials(env, declared), ...Object.fromEntries(kept) };
}

/** Empty for a file that is too large to be one of settings. */
export function settingsIn(file: string): string {
  const stat = statSync(file, { throwIfNoEntry: false });
  return stat?.isFile() && stat.size <= MAX_SETTINGS_BYTES ? readFileSync(file, "utf8") : "";
}
