// Records V8's compiled code for the CLI's bundles by running them. Loading a cache costs time by its size, so it holds
// only what everyday commands call; V8 compiles the rest on demand, and everything under another Node.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const WORKFLOW = `name: sample
team: default
workspace: { setup: { run: mkdir -p node_modules/sample, inputs: [package.json] } }
gates: { check: "true" }
steps:
  - { id: first, run: echo one > first.txt, writes: [first.txt], gates: [check] }
  - { id: second, role: builder, prompt: Write., writes: [second.txt] }
  - { id: third, run: echo 3, output: { type: number }, dependsOn: [first] }
`;
const SCRIPT = "steps: { second: { write: { second.txt: two } } }";
const COMMANDS = [
  "--version",
  "lint implement",
  "plan implement",
  "run flow.yaml --script script.yaml",
  "status",
  "report",
  "merge",
];

const scratch = mkdtempSync(join(tmpdir(), "crew-build-"));
try {
  const cwd = mkdtempSync(join(scratch, "repo-"));
  writeFileSync(join(cwd, "flow.yaml"), WORKFLOW);
  writeFileSync(join(cwd, "script.yaml"), SCRIPT);
  writeFileSync(join(cwd, "package.json"), "{}");
  writeFileSync(join(cwd, ".gitignore"), "node_modules");
  // A command that fails here, for want of git say, costs only some start-up time later.
  const options = { cwd, env: { PATH: process.env.PATH, HOME: scratch }, stdio: "ignore" };
  const commit = "git init && git add . && git -c user.name=crew -c user.email=crew@localhost commit -m Sample";
  spawnSync("sh", ["-c", commit], options);
  const crew = ["--require", resolve("scripts/record-code-cache.cjs"), resolve("dist/crew.cjs")];
  for (const command of COMMANDS) {
    // With TERM set, the command takes its output for a terminal.
    const env = { ...options.env, TERM: command.startsWith("run ") ? "xterm" : undefined };
    spawnSync(process.execPath, [...crew, ...command.split(" ")], { ...options, env });
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
