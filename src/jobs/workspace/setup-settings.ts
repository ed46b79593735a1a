// What a set-up may bake into its output that no commit holds: variables, and the user's copied files.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isCredential } from "../../secrets/credentials.ts";
import { digest } from "../../system/git/files.ts";
import { affectsSetup, isLockfile } from "./package-managers.ts";

export interface Settings {
  variables: string[];
  /** The copied files that it read. */
  files: string[];
  /** Whether it matters which other files are copied. */
  built: boolean;
}

/** Tools read these without the project naming them. */
const IMPLIED = ["NODE_ENV", "BABEL_ENV", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS"];
/** These say where crew was started, and the shell sets them anew. */
const OF_THE_SHELL = /^(PWD|OLDPWD|SHLVL)$/;
/** These name a registry's token, which changes often and changes no output. */
const REGISTRY_SETTINGS = /(^|\/)\.(npm|yarn)rc(\.yml)?$/;
const MAX_SOURCE_BYTES = 2 ** 20;

/** Most variables differ between two terminals or runs, so only those count that the command or a built source names. */
export function variablesOf(command: string, dir: string, read: string[], built: boolean): string[] {
  const names = new Set(IMPLIED);
  const scan = (text: string): void => {
    for (const name of text.match(/\b[A-Z][A-Z\d_]+\b/g) ?? []) names.add(name);
  };
  scan(command);
  for (const path of built ? read : []) {
    if (!isLockfile(path) && !REGISTRY_SETTINGS.test(path)) scan(contentOf(join(dir, path), MAX_SOURCE_BYTES));
  }
  return [...names].filter((name) => !OF_THE_SHELL.test(name) && (built || !isCredential(name)));
}

/** One digest of the values. `copies` are the files that would be copied from `root`. */
export function digestSettings(
  { variables, files, built }: Settings,
  env: Record<string, string>,
  root: string,
  copies: string[],
): string {
  const values = variables.map((name) => env[name]);
  const contents = files.map((path) => digest(contentOf(join(root, path))));
  const names = copies.filter((path) => built || affectsSetup(path) || files.includes(path));
  return digest(JSON.stringify([values, contents, names.toSorted()]));
}

function contentOf(file: string, limit = Infinity): string {
  try {
    const stat = statSync(file);
    return stat.isFile() && stat.size <= limit ? readFileSync(file, "latin1") : "";
  } catch {
    // A link may lead nowhere, or to itself.
    return "";
  }
}
