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
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { which } from "../../system/process/which.ts";
import { DIGEST, LISTENERS } from "./generated/listeners.ts";

const SHIMMED = ["go", "cargo"];
/** Under these, Node refuses to load a file that the command did not allow. */
const CONFINED_NODE = /--(?:experimental-)?permission\b|--experimental-policy\b/;

export interface Setting {
  home: string;
  /** Names a private folder, which the first listener with something to say makes. */
  reports(): string;
  script: string;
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

function variablesFor({ home, reports, script, cwd, env }: Setting): Record<string, string> {
  const folder = install(home);
  if (/[":\\]/.test(folder)) return {};
  const { NODE_OPTIONS, PYTHONPATH, PATH } = env;
  const preload = `--require "${folder}/preload.cjs"`;
  const manifest = join(cwd, "package.json");
  const confined = CONFINED_NODE.test(`${script} ${NODE_OPTIONS} ${existsSync(manifest) && readFileSync(manifest)}`);
  const shims = PATH ? SHIMMED.filter((name) => which(name, env, cwd)).map((name) => join(folder, name)) : [];
  return {
    CREW_TEST_REPORTS: reports(),
    PYTHONPATH: PYTHONPATH ? `${folder}/python:${PYTHONPATH}` : `${folder}/python/.`,
    ...(!confined && { NODE_OPTIONS: NODE_OPTIONS === undefined ? preload : `${preload} ${NODE_OPTIONS}` }),
    ...(shims.length > 0 && { PATH: [...shims, PATH].join(":") }),
  };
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
      const shim = path === "shim.sh";
      for (const file of shim ? SHIMMED.map((program) => join(draft, program, program)) : [join(draft, path)]) {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, text, { mode: shim ? 0o755 : 0o644 });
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
