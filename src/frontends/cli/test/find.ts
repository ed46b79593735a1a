import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../../model/errors.ts";
import { findDefinition, isFolder, repositoryRoot, walkDefinitions } from "../../../service/load/definition-files.ts";

export const TEST_ENDING = /\.test(\.ya?ml)$/i;

/** The test files that these files, folders and workflows stand for; with none, those in workflows/. */
export function findTests(paths: string[], cwd: string): string[] {
  const usual = [cwd, repositoryRoot(cwd)].map((root) => join(root, "workflows")).find(isFolder);
  const found = (paths.length > 0 ? paths : [usual]).map((path) => {
    const files = path === undefined ? [] : testsAt(path, cwd);
    if (files.length > 0) return files;
    throw new UserError(
      `there is no *.test.yaml for ${paths.length > 0 ? path : "workflows/"}`,
      "put NAME.test.yaml beside NAME.yaml; `crew init` writes one to start from",
    );
  });
  return [...new Set(found.flat())];
}

function testsAt(path: string, cwd: string): string[] {
  if (isFolder(resolve(cwd, path))) return walkDefinitions(resolve(cwd, path), (name) => TEST_ENDING.test(name));
  if (TEST_ENDING.test(path)) return [resolve(cwd, path)];
  const { file } = findDefinition(path, cwd);
  return otherEndings(file.replace(/(\.ya?ml)?$/i, ".test.yaml"));
}

/** Whichever of the .yaml and the .yml file exist. */
export function otherEndings(file: string): string[] {
  return [".yaml", ".yml"].map((ending) => file.replace(/\.ya?ml$/i, ending)).filter(existsSync);
}
