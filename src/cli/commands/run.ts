import type { Command } from "commander";
import { createRun } from "../../runtime/create.ts";
import { drive } from "../../runtime/drive.ts";
import { openSite } from "../../runtime/site.ts";
import { exitCodeOf } from "../../views/run.ts";
import { addInputOptions, readInputs } from "../inputs.ts";
import { loadOrExit } from "../load-workflow.ts";
import { note, printJson } from "../print.ts";

export function define(command: Command): void {
  addInputOptions(command);
  command
    .argument("<workflow>", "a workflow file, or the name of one")
    .option("--concurrency <n>", "steps at a time", Number)
    .option("--agent <name>", "use this agent for every role")
    .option("--script <file>", "replace every agent with scripted replies")
    .option("--base <ref>", "start from this commit")
    .option("--include-dirty", "bring uncommitted changes along")
    .option("--allow-red-base", "go on when a baseline gate fails on the base")
    .option("--approve", "approve plans in advance")
    .option("--json", "print the result as JSON")
    .action(async (name: string, options) => {
      const { workflow, files } = loadOrExit(name);
      const inputs = await readInputs(workflow, options);
      const script = options.script && (await import("../../runtime/script.ts")).loadScript(options.script);
      const site = await openSite();
      const { id, notices } = await createRun(site, { ...options, workflow, files, inputs, script });
      for (const notice of notices) note(notice);
      const view = await drive(site, id);
      printJson(view);
      process.exitCode = exitCodeOf(view.status);
    });
}
