import { posix } from "node:path";
import type { Change } from "../../model/revision.ts";
import { isTestSource } from "../../workflow/graph/file-kinds.ts";
import { GateScripts } from "./gate-scripts.ts";
import { riggedInstall, STEERS_INSTALL } from "./installs.ts";
import { parseManifest, sourceOf, workspacePatterns } from "./manifest.ts";
import { type Read, remembered } from "./remembered.ts";

/** All paths are relative to the top of the repository. */
export interface GuardInput {
  changes: readonly Change[];
  /** Each gate's rendered sh source, and its folder: "" for the top. */
  gates: readonly { command: string; cwd: string }[];
  definitionFiles: readonly string[];
  /** Whether the workflow's own `writes`, not a planner's, names the file literally. */
  namedByWorkflow(path: string): boolean;
  before: Read;
  after: Read;
}

export interface Weakening {
  path: string;
  /** A clause that follows the path: "is a script that a gate runs". */
  reason: string;
}

/** Files that a script could call, or that steer one. Changes to others need no file to be read. */
const COULD_BE_CALLED =
  /\.(?:(?:ba|z|k)?sh|[cm]?[jt]s|py|rb|pl|php|lua|R|ps1|mk|make|inc|ini|toml|ya?ml)$|(?:^|\/)(?:\.?[^./]+|package\.json|[Mm]akefile\.\w+)$/;
const SETTINGS_FILE = /^(?:\.npmrc|\.yarnrc(?:\.yml)?|pnpm-workspace\.yaml|bunfig\.toml)$/;
const SCRIPT_SETTING =
  /^[ \t]*["']?(?:script[-_]?shell|shell|node[-_]?options|if[-_]?present|ignore[-_]?scripts|yarn-?path|workspaces?|(?:enable-?pre-?post-?scripts))\b.*/gim;

/** The changes to what a gate runs, which no experiment can put back. Tests are left to the closeout. */
export async function weakenedChecks(input: GuardInput): Promise<Weakening[]> {
  const open = input.changes.filter(({ path }) => !input.namedByWorkflow(path));
  const before = remembered(input.before);
  const callable = open
    .filter(({ path }) => COULD_BE_CALLED.test(path) || STEERS_INSTALL.test(path))
    .map(({ path }) => `/${path}`);
  const run = new GateScripts(async (path) => (callable.length > 0 ? before(path.slice(1)) : undefined), callable);
  for (const gate of open.length > 0 ? input.gates : []) await run.follow(gate.command, posix.resolve("/", gate.cwd));
  const versions = { before, after: remembered(input.after) };
  const faults: Weakening[] = [];
  for (const change of open) {
    const { path } = change;
    const reason = input.definitionFiles.includes(path)
      ? "is one of this run's definition files"
      : ((await weakenedScript(change, run, versions)) ?? (await weakenedInstall(change, run, versions)));
    if (reason) faults.push({ path, reason });
  }
  return faults;
}

type Versions = Pick<GuardInput, "before" | "after">;

async function weakenedScript({ path, status }: Change, run: GateScripts, read: Versions): Promise<string | undefined> {
  if (run.files.has(`/${path}`)) {
    if (status === "modified" && isTestSource(path)) return undefined;
    return status === "added" ? "is new, and a gate would run it as its script" : "is a script that a gate runs";
  }
  const { dir, base } = posix.parse(`/${path}`);
  const scripts = run.scripts.get(`/${path}`);
  const isSettings = SETTINGS_FILE.test(base) && run.settings.has(dir);
  const listsWorkspaces = /^(?:package\.json|pnpm-workspace\.yaml)$/.test(base) && run.workspaceRoots.has(dir);
  if (!scripts && !isSettings && !listsWorkspaces) return undefined;
  const [before, after] = await Promise.all([read.before(path), read.after(path)]);
  const [was, is] = [parseManifest(before), parseManifest(after)];
  const edited = [...(scripts ?? [])].find((script) => sourceOf(was, script) !== sourceOf(is, script));
  if (edited !== undefined)
    return `${sourceOf(was, edited) ? "changes" : "adds"} the script "${edited}", which a gate runs`;
  if (scripts && status === "added" && dir !== "/") return "is new, and would hide the package.json that a gate uses";
  if (isSettings && String(before?.match(SCRIPT_SETTING) ?? "") !== String(after?.match(SCRIPT_SETTING) ?? "")) {
    return "changes how a gate's package scripts are run";
  }
  if (!listsWorkspaces) return undefined;
  const [listed, kept] = [workspacePatterns(was, before), workspacePatterns(is, after)];
  const dropped = listed.some((pattern) => !pattern.startsWith("!") && !kept.includes(pattern));
  const excluded = kept.some((pattern) => pattern.startsWith("!") && !listed.includes(pattern));
  return dropped || excluded ? "takes workspaces out of a gate's reach" : undefined;
}

async function weakenedInstall({ path }: Change, run: GateScripts, read: Versions): Promise<string | undefined> {
  const after = STEERS_INSTALL.test(path) ? await read.after(path) : undefined;
  return after === undefined ? undefined : riggedInstall(path, await read.before(path), after, run.programs);
}
