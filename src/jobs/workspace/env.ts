import { existsSync } from "node:fs";
import { withoutGitLocation } from "../../system/git/command.ts";
import { isDependency } from "./package-managers.ts";

/** Variables through which programs find packages and sources. `npm run`, direnv and virtualenv set them. */
const SEARCHED = [
  ["PATH", "NODE_PATH", "INIT_CWD", "PROJECT_CWD", "npm_config_local_prefix", "npm_package_json"],
  ["PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "RUBYLIB", "BUNDLE_GEMFILE", "PERL5LIB", "CLASSPATH"],
  ["GOWORK", "CARGO_TARGET_DIR"],
].flat();

/** `env` with the search paths that lead into the user's checkout at `root` leading into the workspace instead. */
export function workspaceEnv(env: Record<string, string>, root: string, dir: string): Record<string, string> {
  const moved = withoutGitLocation(env);
  for (const name of SEARCHED) {
    const entries = moved[name]?.split(":").map((entry) => {
      if (!`${entry}/`.startsWith(`${root}/`)) return entry;
      const path = entry.slice(root.length);
      // A toolchain that is merely installed in an ignored folder has no counterpart in the workspace.
      const toolchain = name === "PATH" && !isDependency(path) && !existsSync(dir + path);
      return toolchain ? entry : dir + path;
    });
    if (entries) moved[name] = entries.join(":");
  }
  return moved;
}
