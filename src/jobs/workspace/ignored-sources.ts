// New files that an ignore rule keeps from landing, and that somebody may have written by hand.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isCredentialsFile } from "../../secrets/in-files.ts";
import { inside, isReadable, statOf } from "../../system/git/files.ts";
import { readFrom } from "../../system/process/files.ts";
import { readable } from "./checkout.ts";
import { isDependency, isLockfile } from "./package-managers.ts";
import type { Part } from "./submodules.ts";

const SOURCE =
  /(?:\.(?:[cm]?[jt]sx?|vue|svelte|astro|py|pyi|ipynb|rb|erb|go|rs|java|kts?|scala|groovy|gradle|clj|swift|mm?|[ch](?:c|h|pp|xx)?|cs|fs|php|exs?|erl|hs|ml|lua|dart|zig|nim|jl|r|pl|pm|sh|bash|zsh|ps1|sql|proto|graphql|prisma|tf|nix|cmake|mk|html?|s?css|sass|less|svg|mdx?|rst|tex|txt|jsonc?|ya?ml|toml|ini|cfg|conf|properties|xml|csv)|(?:^|\/)(?:Makefile|Dockerfile))$/i;
const GENERATED =
  /\.min\.\w+$|\.d\.[cm]?ts$|(?:^|\/)(?:\.?coverage|junit|report|test-results?)[^/]*\.(?:xml|json|html)$/;
const OF_TOOLS =
  /^(?:\.(?!github$|config$).+|__pycache__|.+\.egg-info|venv|site-packages|Pods|_build|_site|DerivedData|htmlcov|cmake-build-.+|storybook-static|playwright-report|test-results)$/;
/** Below `src` and the like, such a name is a module's. */
const OF_BUILDS = /^(?:dist|build|out|output|target|obj|coverage|vendor|deps|tmp|temp|cache|logs?)$/;
const OF_SOURCES = /^(?:src|app|lib|internal|pkg|cmd)$/;
/** What tools leave at the top of a folder that is theirs. */
const MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", ".git"];
/** No step writes so many files by hand, so the walk of an ignored folder takes in no more. */
const MAX_ENTRIES = 500;
const MAX_BYTES = 2 ** 20;

/** `mayHold` tells the folders worth a look, and `wanted` the files. Paths are relative to the workspace, `top`. */
export async function ignoredSources(
  top: string,
  { checkout, prefix }: Part,
  { mayHold, wanted }: { mayHold(folder: string): boolean; wanted(path: string): boolean },
): Promise<string[]> {
  const found = new Set<string>();
  for (const listed of await checkout.others(["--ignored", "--exclude-standard", "--directory"])) {
    const path = prefix + readable(listed);
    const files = path.endsWith("/") ? filesBelow(top, path.slice(0, -1), mayHold) : [path];
    for (const file of files) if (wanted(file) && looksLikeSource(top, file)) found.add(file);
  }
  if (![...found].some((path) => /\.[cm]?js$/.test(path))) return [...found];
  const typed = (await checkout.tracked()).map(readable).filter((path) => /(?<!\.d)\.[cm]?tsx?$/.test(path));
  const stems = new Set(typed.map(stemOf));
  const isCompiled = (path: string): boolean =>
    /\.[cm]?js$/.test(path) && (stems.has(stemOf(path)) || statOf(join(top, `${path}.map`)) !== undefined);
  return [...found].filter((path) => !isCompiled(path));
}

function stemOf(path: string): string {
  return basename(path).replace(/\.\w+$/, "");
}

function filesBelow(top: string, start: string, mayHold: (folder: string) => boolean): string[] {
  const files: string[] = [];
  const folders = [start];
  for (const folder of folders) {
    if (isOutput(folder) || !mayHold(folder) || !isReadable(join(top, folder))) continue;
    const entries = readdirSync(join(top, folder), { withFileTypes: true });
    if (entries.some(({ name }) => MARKERS.includes(name))) continue;
    if (files.length + folders.length + entries.length > MAX_ENTRIES) continue;
    for (const entry of entries) (entry.isDirectory() ? folders : files).push(`${folder}/${entry.name}`);
  }
  return files;
}

function isOutput(folder: string): boolean {
  const names = folder.split("/");
  const build = names.findIndex((name) => OF_BUILDS.test(name));
  const isBuild = build >= 0 && !names.slice(0, build).some((name) => OF_SOURCES.test(name));
  return isBuild || isDependency(folder) || names.some((name) => OF_TOOLS.test(name));
}

function looksLikeSource(top: string, path: string): boolean {
  const file = inside(top, path);
  const stat = file ? statOf(file) : undefined;
  if (!file || !stat?.isFile() || stat.size === 0 || stat.size > MAX_BYTES || !isReadable(file)) return false;
  if (isOutput(dirname(path)) || GENERATED.test(path) || isLockfile(path)) return false;
  const text = readFrom(file, 0, 8192).toString();
  return (SOURCE.test(path) || text.startsWith("#!")) && !text.includes("\0") && !isCredentialsFile(path, text);
}
