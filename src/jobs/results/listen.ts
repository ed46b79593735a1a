// Puts the programs in listeners/ where a gate's test runners meet them, however those are started.
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { which } from "../../system/process/which.ts";
import { DIGEST, LISTENERS } from "./generated/listeners.ts";

const RELAYED = ["go", "cargo"];
/** The programs that have to get crew's entry back, if the project sets the variable that carries it. */
const RESTORED = { NODE_OPTIONS: ["node"], PYTHONPATH: ["python", "python3", "pytest"] };
const SHIMS: Record<string, string[]> = { "shim.sh": RELAYED, "restore.sh": Object.values(RESTORED).flat() };
const TASK_FILES = ["package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"];
const MAX_SCRIPT_BYTES = 256 * 1024;
/** Under these, Node refuses to load a file that the command did not allow. */
const CONFINED_NODE = /--(?:experimental-)?permission\b|--experimental-policy\b/;

export interface Setting {
  home: string;
  /** Names a private folder, which the first listener with something to say makes. */
  reports(): string;
  /** The command, with the values of its expressions. */
  display: string;
  cwd: string;
  env: Record<string, string>;
}

/** The variables to lay over `env`. A runner takes them out again before its tests see them. */
export function listeningEnv(setting: Setting): Record<string, string> {
  try {
    return variablesFor(setting);
  } catch {
    // A full or read-only home costs the results, not the gate.
    return {};
  }
}

function variablesFor({ home, reports, display, cwd, env }: Setting): Record<string, string> {
  const folder = install(home);
  if (/[":\\]/.test(folder)) return {};
  const { NODE_OPTIONS, PYTHONPATH, PATH } = env;
  const preload = `--require "${folder}/preload.cjs"`;
  const commands = commandsBehind(display, cwd);
  const confined = CONFINED_NODE.test(`${commands} ${NODE_OPTIONS}`);
  // A shell in front of an interpreter costs time and drops oddly named variables, so it is only put where needed.
  const restored = Object.entries(RESTORED).flatMap(([variable, programs]) =>
    commands.includes(variable) && !(confined && variable === "NODE_OPTIONS") ? programs : [],
  );
  const shimmed = PATH ? [...RELAYED, ...restored].filter((name) => which(name, env, cwd)) : [];
  const shims = shimmed.map((name) => shimFolder(folder, name));
  return {
    CREW_TEST_REPORTS: reports(),
    PYTHONPATH: PYTHONPATH ? `${folder}/python:${PYTHONPATH}` : `${folder}/python/.`,
    ...(!confined && { NODE_OPTIONS: NODE_OPTIONS === undefined ? preload : `${preload} ${NODE_OPTIONS}` }),
    ...(shims.length > 0 && { PATH: [...shims, PATH].join(":") }),
  };
}

/** The text of a command, of the scripts that it names, and of the project's task files. */
function commandsBehind(display: string, cwd: string): string {
  const words = display.match(/[\w./-]{1,200}/g) ?? [];
  const texts = [...new Set([...TASK_FILES, ...words])].map((name) => {
    const path = resolve(cwd, name);
    const stats = existsSync(path) ? statSync(path) : undefined;
    const isScript = TASK_FILES.includes(name) || /\.(?:ba)?sh$|(?:^|\/)[\w-]+$/.test(name);
    return isScript && stats?.isFile() && stats.size < MAX_SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
  });
  return [display, ...texts].join("\n");
}

function shimFolder(listeners: string, program: string): string {
  return join(listeners, `bin-${program}`);
}

/** The folder is the same for every gate, because build tools key their caches on these variables and remember paths. */
function install(home: string): string {
  const name = createHash("sha256").update(`${DIGEST} ${process.execPath}`).digest("hex").slice(0, 12);
  const folder = join(home, "listeners", name);
  if (existsSync(folder)) return realpathSync(folder);
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${folder}.`);
  try {
    for (const [path, text] of Object.entries(LISTENERS)) {
      const shims = SHIMS[path]?.map((program) => join(shimFolder(draft, program), program));
      for (const file of shims ?? [join(draft, path)]) {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, text, { mode: shims ? 0o755 : 0o644 });
      }
    }
    symlinkSync(process.execPath, join(draft, "node"));
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    // Another crew may have been quicker.
    if (!existsSync(folder)) throw error;
  }
  return realpathSync(folder);
}
