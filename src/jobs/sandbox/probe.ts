// Whether the sandbox works on this machine, found by trying it.
import { mkdirSync, readFileSync, readlinkSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../../model/text.ts";
import { digest } from "../../system/git/files.ts";
import { readProc } from "../../system/process/procfs.ts";
import { SHELL } from "../../system/process/request.ts";
import { describeEnd, runProcess } from "../../system/process/run.ts";
import { which } from "../../system/process/which.ts";
import { isolation } from "./arguments.ts";
import { isSuperuser, overlayCandidates } from "./facts.ts";
import { spell } from "./mounts.ts";

export interface Working {
  program: string;
  /** The folders, of the home and temporary ones, over which an overlay can be laid. */
  overlays: string[];
}

export interface Broken {
  cause: "platform" | "missing" | "apparmor" | "refused";
  /** Completes "There is no sandbox here: …". */
  why: string;
}

export type Probe = Working | Broken;

const TIMEOUT_MS = 20_000;

/** A success is remembered until the next boot. A failure is not, so that mending it takes effect at once. */
export async function probeSandbox(env: Record<string, string>, crewHome: string): Promise<Probe> {
  if (process.platform !== "linux") return { cause: "platform", why: "it needs Linux" };
  // A relative folder in PATH could lead into the repository.
  const program = which("bwrap", env, "/");
  if (!program) return { cause: "missing", why: "bubblewrap is not installed" };
  const folders = overlayCandidates(env);
  const key = keyOf(program, folders);
  const known = recall(crewHome);
  if (known?.key === key) return { program, overlays: known.overlays };

  const refusal = await attempt(program, []);
  if (refusal) {
    const restricted = readProc("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")?.trim() === "1";
    return restricted && !isSuperuser()
      ? { cause: "apparmor", why: `AppArmor does not let bubblewrap make a user namespace (${refusal})` }
      : { cause: "refused", why: `this system or container does not let bubblewrap start (${refusal})` };
  }
  const refusals = await Promise.all(folders.map((path) => attempt(program, spell({ kind: "overlay", path }))));
  const overlays = folders.filter((_, index) => !refusals[index]);
  remember(crewHome, { key, overlays });
  return { program, overlays };
}

export function forgetProbe(crewHome: string): void {
  rmSync(fileIn(crewHome), { force: true });
}

/** Gives what bubblewrap said, if it failed. */
async function attempt(program: string, more: string[]): Promise<string | undefined> {
  let said = "";
  const end = await runProcess({
    command: [program, "--ro-bind", "/", "/", ...isolation(isSuperuser()), ...more, SHELL, "-c", ":"],
    cwd: "/",
    env: {},
    short: true,
    timeout: TIMEOUT_MS,
    onStderr(chunk) {
      said += chunk;
    },
  });
  return end.end === "exit" && end.code === 0 ? undefined : oneLine(said, 200) || `it ${describeEnd(end)}`;
}

/** Containers may share a home and a kernel, and differ in what they allow. */
function keyOf(program: string, folders: string[]): string {
  const { ino, ctimeMs } = statSync(program);
  const system = [readProc("/proc/sys/kernel/random/boot_id"), readlinkSync("/proc/self/ns/mnt"), process.getuid?.()];
  const limits = readProc("/proc/self/status")?.match(/^(CapEff|NoNewPrivs|Seccomp):.*/gm);
  return digest(JSON.stringify([program, ino, ctimeMs, system, limits, folders]));
}

interface Known {
  key: string;
  overlays: string[];
}

function fileIn(crewHome: string): string {
  return join(crewHome, "sandbox.json");
}

function recall(crewHome: string): Known | undefined {
  try {
    return JSON.parse(readFileSync(fileIn(crewHome), "utf8"));
  } catch {
    return undefined;
  }
}

function remember(crewHome: string, known: Known): void {
  const draft = `${fileIn(crewHome)}.${process.pid}`;
  try {
    mkdirSync(crewHome, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(known));
    renameSync(draft, fileIn(crewHome));
  } catch {
    // A full or read-only home costs another probe.
  }
}
