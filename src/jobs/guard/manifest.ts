import picomatch from "picomatch";
import { parse } from "yaml";

export interface Manifest {
  name?: string;
  scripts?: Record<string, unknown>;
  /** wireit keeps the commands of scripts here. */
  wireit?: Record<string, { command?: unknown; dependencies?: unknown } | undefined>;
  workspaces?: string[] | { packages?: string[] };
  bin?: unknown;
  dependencies?: unknown;
  devDependencies?: unknown;
  optionalDependencies?: unknown;
  overrides?: unknown;
  resolutions?: unknown;
  pnpm?: { overrides?: unknown };
  /** In npm's lockfile, what is installed where. */
  packages?: unknown;
  jest?: unknown;
  mocha?: unknown;
}

/** A package.json that is absent or broken defines nothing. As in npm, a byte order mark is passed over. */
export function parseManifest(text: string | undefined): Manifest {
  try {
    return JSON.parse(text?.trimStart() ?? "{}") ?? {};
  } catch {
    return {};
  }
}

/** The scripts that running `pattern` involves, hooks included, whether or not they exist. */
export function scriptsFor(manifest: Manifest, pattern: string): string[] {
  const slashed = (name: string): string => name.replaceAll(":", "/");
  const names = pattern.includes("*")
    ? Object.keys(manifest.scripts ?? {}).filter((name) => picomatch.isMatch(slashed(name), slashed(pattern)))
    : [pattern];
  return names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
}

/** The sh source of a script. */
export function sourceOf(manifest: Manifest, script: string): string {
  const { command, dependencies } = manifest.wireit?.[script] ?? {};
  const needs = Array.isArray(dependencies) ? dependencies.map((name) => `npm run ${JSON.stringify(name)}`) : [];
  return [manifest.scripts?.[script], ...needs, command].filter((part) => typeof part === "string").join("\n");
}

/** The patterns of workspace folders, from a package.json and the pnpm-workspace.yaml beside it. */
export function workspacePatterns({ workspaces }: Manifest, pnpm = ""): string[] {
  const listed = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  return [listed, pnpmPackages(pnpm)]
    .flatMap((list) => (Array.isArray(list) ? list : []))
    .map((pattern) => String(pattern).replace(/^\.\/|\/$/g, ""))
    .filter(Boolean);
}

function pnpmPackages(text: string): unknown {
  try {
    return parse(text, { logLevel: "error" })?.packages;
  } catch {
    return undefined;
  }
}

/** Whether a workspace could be among those that `-w` or `--filter` picks. */
export function isSelected(filter: string, folder: string, { name }: Manifest): boolean {
  const plain = filter.replace(/^\.\/|\/$/g, "");
  if (/[*!{[^]|\.\.\./.test(filter)) return true;
  return name === plain || String(name).endsWith(`/${plain}`) || `${folder}/`.startsWith(`${plain}/`);
}
