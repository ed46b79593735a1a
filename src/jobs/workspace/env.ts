import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { withoutGitLocation } from "../../system/git/command.ts";
import { BUILD_VARIABLES, ownBuildFolders } from "./build-folders.ts";
import { isDependency } from "./package-managers.ts";
import { layerIn, type PythonEnv } from "./python-env.ts";
import { wayTo } from "./real-paths.ts";

/** Variables through which programs find packages and sources. `npm run`, direnv and virtualenv set them. */
const SEARCHED = [
  ["PATH", "NODE_PATH", "INIT_CWD", "PROJECT_CWD", "npm_config_local_prefix", "npm_package_json"],
  ["PYTHONPATH", "MYPYPATH", "VIRTUAL_ENV", "RUBYLIB", "BUNDLE_GEMFILE", "PERL5LIB", "CLASSPATH", "GOWORK"],
  BUILD_VARIABLES,
].flat();
/** These choose the environment that an installer writes to. */
const PYTHONS = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "PIP_PYTHON", "PIP_PREFIX"];

export interface Surroundings {
  /** The user's checkout. */
  root: string;
  /** The workspace. */
  dir: string;
  python?: PythonEnv;
  /** Folders of the repository that the run sets up. */
  projects?: string[];
}

/** `env` with what leads to the user's sources, virtualenv and build folders leading into the workspace instead. */
export function workspaceEnv(env: Record<string, string>, where: Surroundings): Record<string, string> {
  const { root, dir, python, projects = [] } = where;
  const moved = withoutGitLocation(env);
  if (python) Object.assign(moved, layerVariables(moved, python, join(dir, layerIn(dir, python))));
  for (const name of SEARCHED) {
    const entries = moved[name]?.split(":").map((entry) => {
      const way = wayTo(entry, root);
      if (way === undefined || (python?.within && wayTo(entry, python.prefix) !== undefined)) return entry;
      // A toolchain that is merely installed in an ignored folder has no counterpart in the workspace.
      const toolchain = name === "PATH" && !isDependency(way) && !existsSync(join(dir, way));
      return toolchain ? entry : join(dir, way);
    });
    if (entries) moved[name] = entries.join(":");
  }
  // In a sandbox, what lies above the checkout lies above the workspace.
  const starts = [dirname(root), dir, ...projects.map((project) => join(dir, project))];
  return { ...moved, ...ownBuildFolders(moved, dir, starts) };
}

function layerVariables(env: Record<string, string>, python: PythonEnv, layer: string): Record<string, string> {
  const variables: Record<string, string> = { VIRTUAL_ENV: layer };
  for (const name of PYTHONS) {
    const way = wayTo(env[name] ?? "", python.prefix);
    if (way !== undefined) variables[name] = join(layer, way);
  }
  // With the user's own `bin` off PATH, a job that deletes the layer does not fall back on it.
  const entries = env.PATH?.split(":").flatMap((entry) =>
    wayTo(entry, python.prefix) === "bin" ? [join(layer, "bin"), ...(python.conda ? [entry] : [])] : entry,
  );
  return entries ? { ...variables, PATH: entries.join(":") } : variables;
}
