// Scratch repositories, in which crew and its peers run with the same few environment variables.
import assert from "node:assert/strict";
import { join } from "node:path";
import { CREW as BUNDLE, newFolder, removeFolder, sandbox } from "../test/support/sandbox.mjs";
import { measure, times } from "./measure.mjs";

export { ROOT } from "../test/support/sandbox.mjs";
export const CREW = [process.execPath, BUNDLE];
export const IN_PLACE = { workspace: { isolation: "none" } };

const made = [];

/**
 * A repository with these files committed, for the build at `cli`. Files named "../NAME" lie beside it. Objects are
 * written as YAML.
 */
export function project(files = {}, cli = BUNDLE) {
  const box = sandbox(newFolder(), ["git"]);
  const { top, dir, env, git, read, write } = box;
  made.push(top);
  const exec = (argv, options = {}) => measure(argv, { cwd: dir, ...options, env: { ...env, ...options.env } });
  const crew = (args, options) => exec([process.execPath, cli, ...args], options);

  /** Runs a workflow, and checks that exactly `done` steps were done. The sample also has the run's `view`. */
  const run = async (file, done, { flags = [], ...options } = {}) => {
    const sample = await crew(["run", file, "--json", ...flags], options);
    const view = JSON.parse(sample.stdout);
    assert.equal(view.steps.filter(({ status }) => status === "done").length, done);
    return { ...sample, view };
  };
  const runFolder = (id) => join(dir, ".git/crew/runs", id);
  const journal = ({ run: id }) =>
    read(join(runFolder(id), "journal.jsonl"))
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));

  write({ "../home/.gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n", ...files });
  git("init", "-q", "-b", "main");
  // Packed objects, as in a clone.
  git("-c", "core.bigFileThreshold=1", "add", "-A");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  return { ...box, exec, crew, run, runFolder, journal };
}

export function removeProjects() {
  for (const top of made.splice(0)) removeFolder(top);
}

/** `count` source files of about 1 kB, 20 to a folder. */
export function sources(count) {
  return Object.fromEntries(times(count, (index) => [sourcePath(index), `export const v = ${index};\n`.repeat(45)]));
}

export function sourcePath(index) {
  return `src/p${Math.floor(index / 500)}/m${Math.floor(index / 20) % 25}/f${index % 20}.js`;
}

/** Steps s0, s1, … with what `make` gives for each index. */
export function fan(count, make) {
  return times(count, (index) => ({ id: `s${index}`, ...make(index) }));
}

export function chain(count, make) {
  return fan(count, (index) => ({ ...(index > 0 && { dependsOn: [`s${index - 1}`] }), ...make(index) }));
}
