// Scratch repositories, in which crew and its peers run with the same few environment variables.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { installed, measure, times } from "./measure.mjs";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const CREW = [process.execPath, join(ROOT, "dist/crew.cjs")];
export const IN_PLACE = { workspace: { isolation: "none" } };

const made = [];

/** A repository with these files committed. Files named "../NAME" lie beside it. Objects are written as YAML. */
export function project(files = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "crew-bench-")));
  made.push(top);
  const [dir, home, bin, tmp] = ["repo", "home", "bin", "tmp"].map((name) => join(top, name));
  for (const folder of [dir, home, bin, tmp]) mkdirSync(folder);
  symlinkSync(process.execPath, join(bin, "node"));
  for (const name of ["npm", "git"]) symlinkSync(installed(name), join(bin, name));
  const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: home, TMPDIR: tmp, GIT_CONFIG_NOSYSTEM: "1", LANG: "C.UTF-8" };

  const git = (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8" }).trimEnd();
  const read = (path) => readFileSync(resolve(dir, path), "utf8");
  const write = (more) => {
    for (const [path, content] of Object.entries(more)) {
      mkdirSync(dirname(resolve(dir, path)), { recursive: true });
      writeFileSync(resolve(dir, path), typeof content === "string" ? content : yaml(content));
    }
  };
  const exec = (argv, options = {}) => measure(argv, { cwd: dir, ...options, env: { ...env, ...options.env } });
  const crew = (args, options) => exec([...CREW, ...args], options);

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
  return { top, dir, home, bin, env, git, read, write, exec, crew, run, runFolder, journal };
}

export function removeProjects() {
  for (const top of made.splice(0)) rmSync(top, { recursive: true, force: true, maxRetries: 3 });
}

export function yaml(value) {
  return stringify(value, { aliasDuplicateObjects: false });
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
