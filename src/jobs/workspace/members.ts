import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parse } from "yaml";
import { matcher } from "../../workflow/graph/glob.ts";
import { parsePackage } from "./package-managers.ts";

/** Whether the project in `folder` is a member of a package manager's workspace that `parent` declares. */
export function hasMember(parent: string, manifest: string, folder: string): boolean {
  const file = join(parent, manifest);
  if (manifest !== "package.json")
    return existsSync(file) && /^\[(tool\.uv\.)?workspace\]/m.test(readFileSync(file, "utf8"));
  try {
    const pnpm = join(parent, "pnpm-workspace.yaml");
    const declared = existsSync(pnpm) ? parse(readFileSync(pnpm, "utf8")) : parsePackage(file).workspaces;
    const patterns: string[] = declared?.packages ?? declared ?? [];
    const matches = (globs: string[]): boolean =>
      matcher(globs.map((glob) => join(glob, manifest)))(join(relative(parent, folder), manifest));
    const excluded = patterns.filter((glob) => glob.startsWith("!"));
    return (
      matches(patterns.filter((glob) => !excluded.includes(glob))) && !matches(excluded.map((glob) => glob.slice(1)))
    );
  } catch {
    // There is no manifest, or one that makes no sense.
    return false;
  }
}
