// Build tools go by modification times, so in a folder that two checkouts share, one's build passes for the other's.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isReadable, parentsOf } from "../../system/git/files.ts";
import { wayTo } from "./real-paths.ts";

/** Takes the place of each build folder outside the workspace. */
export const BUILD_FOLDER = ".crew-build";

/** The variables that name one. */
export const BUILD_VARIABLES: string[] = [
  ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "CARGO_LLVM_COV_TARGET_DIR"],
  ["UV_PROJECT_ENVIRONMENT", "TOX_WORK_DIR", "MYPY_CACHE_DIR", "PYTHONPYCACHEPREFIX"],
  ["MIX_BUILD_ROOT", "MIX_BUILD_PATH", "MIX_DEPS_PATH", "DUNE_BUILD_DIR", "ZIG_LOCAL_CACHE_DIR", "COMPOSER_VENDOR_DIR"],
].flat();

const CARGO_SETTING = /^[^#\n]*?(?<![\w-])(target|build)-dir["']?\s*=\s*(["'])(.*?)\2/gm;

/** Variables that bring every build folder into the workspace at `dir`. `starts` are where cargo may be run. */
export function ownBuildFolders(env: Record<string, string>, dir: string, starts: string[]): Record<string, string> {
  const leaves = (path: string): boolean => wayTo(path, dir) === undefined;
  const shared = BUILD_VARIABLES.filter((name) => env[name] && leaves(resolve(dir, env[name])));
  const above = starts.flatMap((start) => [...parentsOf(start), start]);
  const homes = [env.CARGO_HOME ?? `${env.HOME}/.cargo`, ...above.map((folder) => `${folder}/.cargo`)];
  for (const home of new Set(homes)) {
    for (const [, kind = "", , value = ""] of cargoConfigIn(home).matchAll(CARGO_SETTING)) {
      // A variable overrides the config.
      const name = `CARGO_BUILD_${kind.toUpperCase()}_DIR`;
      const path = resolve(home, "..", value.replace("{workspace-root}", dir).replace("{cargo-cache-home}", "/"));
      if (!env[name] && leaves(path)) shared.push(name);
    }
  }
  return Object.fromEntries(shared.map((name) => [name, join(dir, BUILD_FOLDER, name.toLowerCase())]));
}

function cargoConfigIn(home: string): string {
  const file = existsSync(home) && ["config", "config.toml"].map((name) => join(home, name)).find(isReadable);
  return file ? readFileSync(file, "utf8") : "";
}
