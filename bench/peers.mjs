// One graph of { id, run, dependsOn } steps, as each peer would have it written and started.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installed } from "../test/support/sandbox.mjs";
import { Unavailable } from "./measure.mjs";
import { ROOT } from "./project.mjs";

const FOLDER = join(ROOT, "bench/peers");
const WIREIT = join(FOLDER, "node_modules/wireit/bin/wireit.js");

/** For each peer: the files that it needs in `dir`, its command line and its variables. */
export function peersFor(steps, concurrency, dir, path) {
  const needed = new Set(steps.flatMap(({ dependsOn = [] }) => dependsOn));
  const last = steps.map(({ id }) => id).filter((id) => !needed.has(id));
  const graph = [{ id: "all", dependsOn: last }, ...steps.map((step) => ({ dependsOn: [], ...step }))];
  const byId = (describe) => Object.fromEntries(graph.map((step) => [step.id, describe(step)]));

  const make = installed("make");
  if (!make) throw new Unavailable("make is not installed");
  if (!existsSync(WIREIT)) execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit"], { cwd: FOLDER });
  const rules = graph.map(({ id, dependsOn, run }) => `${id}: ${dependsOn.join(" ")}\n${run ? `\t@${run}\n` : ""}`);
  const parallel = { WIREIT_PARALLEL: String(concurrency) };
  const peers = {
    make: {
      files: { Makefile: `${rules.join("")}.PHONY: ${graph.map(({ id }) => id).join(" ")}\n` },
      argv: [make, `-j${concurrency}`],
    },
    wireit: {
      files: {
        "package.json": JSON.stringify({
          scripts: byId(() => "wireit"),
          wireit: byId(({ run, dependsOn }) => ({ command: run, dependencies: dependsOn })),
        }),
      },
      argv: [installed("npm"), "run", "--silent", "all"],
      env: { ...parallel, PATH: `${FOLDER}/node_modules/.bin:${path}`, npm_config_update_notifier: "false" },
    },
    // wireit has to be started by a package manager. Posing as one shows how much of its time is npm's.
    "wireit without npm": {
      files: {},
      argv: [process.execPath, WIREIT],
      env: {
        ...parallel,
        npm_lifecycle_event: "all",
        npm_package_json: join(dir, "package.json"),
        npm_config_user_agent: "npm/10",
      },
    },
  };
  const task = ["go-task", "task"].map(installed).find(isGoTask);
  if (task) {
    // The others start a shell for each step. go-task has one built in, so its one process a step is printf.
    const tasks = byId(({ run, dependsOn }) => ({
      deps: dependsOn,
      cmds: run ? [run.replace(/^printf/, "/usr/bin/printf")] : [],
    }));
    peers["go-task"] = {
      files: { "Taskfile.yml": { version: "3", run: "once", silent: true, tasks } },
      argv: [task, "--concurrency", String(concurrency), "all"],
    };
  }
  return peers;
}

/** Taskwarrior's program is called `task` too. */
function isGoTask(program) {
  return program && execFileSync("sh", ["-c", '"$0" --help 2>&1; :', program], { input: "" }).includes("Taskfile");
}
