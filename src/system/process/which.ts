import { accessSync, constants, existsSync, statSync } from "node:fs";
import { resolve } from "node:path";

/** The absolute path of the program that `name` starts, if there is one. */
export function which(name: string, env: NodeJS.ProcessEnv, cwd = "."): string | undefined {
  const folders = name.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(":");
  return folders.map((folder) => resolve(cwd, folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  if (!existsSync(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
