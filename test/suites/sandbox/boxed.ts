// A scratch project whose runs have the real sandbox: as this user, and under root as an ordinary one too, each with
// and without overlays. Everything that a job is kept from is a scratch file under a scratch HOME.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, onTestFinished } from "vitest";
import { flow } from "../../support/flow.ts";
import { installed, launch, ROOT } from "../../support/sandbox.mjs";

const NOBODY = 65534;
const BWRAP = installed("bwrap");
if (!BWRAP) throw new Error("these tests need bubblewrap");
const hasOverlays = execFileSync(BWRAP, ["--help"], { encoding: "utf8" }).includes("--tmp-overlay");
const WITHOUT_OVERLAYS = `#!/bin/sh
case " $* " in *" --overlay-src "*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1 ;; esac
exec ${BWRAP} "$@"
`;

const users = process.getuid() === 0 ? [0, NOBODY] : [process.getuid()];
const MACHINES = users.flatMap((uid) =>
  (hasOverlays ? [true, false] : [false]).map((overlays) => ({
    uid,
    overlays,
    name: `as ${uid ? "a user" : "root"}, ${overlays ? "with" : "without"} overlays`,
  })),
);

export function onEachMachine(tests) {
  for (const machine of MACHINES) describe(machine.name, () => tests(machine));
}

export function forEachUser(tests) {
  for (const machine of MACHINES.filter(({ overlays }) => overlays === hasOverlays))
    describe(machine.name, () => tests(machine));
}

/** For what depends on neither: the machine that most users have. */
export const USUAL = MACHINES.findLast(({ overlays }) => overlays === hasOverlays);

/** As `flow`. Jobs can leave files in $OUT, which is not the home folder here. */
export function boxed({ uid, overlays }, workflow, options = {}) {
  const p = flow(workflow, options);
  const out = join(p.top, "out");
  mkdirSync(out);
  Object.assign(p.env, { CREW_SANDBOX: "require", CREW_SANDBOX_WRITE: out, OUT: out, TOP: p.top });
  if (overlays) symlinkSync(BWRAP, join(p.bin, "bwrap"));
  else p.write({ "../bin/bwrap": WITHOUT_OVERLAYS });
  const other = uid !== process.getuid();
  // Another user may not be let into the folder that crew was built in.
  const crew = other ? join(p.top, "package") : ROOT;
  for (const name of other ? ["dist", "teams", "workflows", "package.json"] : [])
    cpSync(join(ROOT, name), join(crew, name), { recursive: true });
  const giveTo = (id) => other && execFileSync("chown", ["-hR", `${id}:${id}`, p.top]);

  const start = (args = [], { env = {}, cwd = p.dir } = {}) => {
    giveTo(uid);
    const script = options.script ? ["--script", join(p.top, "script.yaml")] : [];
    const argv = [
      process.execPath,
      join(crew, "dist/crew.cjs"),
      "run",
      options.file ?? "flow.yaml",
      ...script,
      ...args,
    ];
    const started = launch(argv, { cwd, env: { ...p.env, ...env }, ...(other && { uid, gid: uid }) });
    onTestFinished(async () => void (await started.kill()));
    return started;
  };
  const run = async (more = {}) => {
    const { code, stdout, stderr } = await start(["--json"], more).done;
    giveTo(0);
    const doc = stdout ? JSON.parse(stdout) : undefined;
    const steps = Object.fromEntries((doc?.steps ?? []).map((step) => [step.id, step]));
    const errors = JSON.stringify([doc?.failure, doc?.goal, doc?.steps.map(({ error }) => error)]);
    return { code, doc, steps, said: `${errors}\n${stderr}` };
  };
  const left = (name) => (existsSync(join(out, name)) ? readFileSync(join(out, name), "utf8").trimEnd() : undefined);
  return { ...p, out, start, run, left };
}

/** A workflow in which set-up, an agent and a gate each run this script, with $WHO set. */
export function everyConfinedJob(script, more = {}) {
  const as = (who) => `export WHO=${who}\n${script}`;
  const workflow = {
    workspace: { setup: as("setup"), ...more },
    gates: { check: as("gate") },
    steps: [{ id: "a", role: "writer", prompt: "Do it.", gates: "check", retry: { attempts: 1 } }],
  };
  return [workflow, { script: { a: { run: `${as("agent")}\necho a > a` } } }];
}

/** A workflow with one gate. */
export function gated(gate, more = {}) {
  const steps = [{ id: "a", run: "echo a > a", writes: "a", gates: "check", retry: { attempts: 1 } }];
  return { gates: { check: gate }, steps, ...more };
}

/** Pids inside a sandbox are its own, so processes are known by a word in their arguments. */
export function running(word) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(word);
    } catch {
      return false;
    }
  });
}
