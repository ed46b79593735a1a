import type { Command } from "commander";
import { UserError } from "../../../model/errors.ts";
import type { StartOptions } from "../../../model/request.ts";
import { inert } from "../../../model/text.ts";
import { openSite } from "../../../service/site.ts";
import { startRun } from "../../../service/start.ts";
import { canAsk } from "../ask/terminal.ts";
import { driveOrDetach } from "../attend.ts";
import { addInputOptions, type InputOptions, readInputs } from "../inputs.ts";
import { loadOrExit } from "../load-workflow.ts";
import { addDriveOptions, type DriveFlags, wholeNumber } from "../options.ts";
import { note } from "../print.ts";

interface Flags extends InputOptions, DriveFlags, Omit<StartOptions, "inputs"> {
  issue?: number;
  queue?: string;
  remote?: string;
}

export function define(command: Command): void {
  addInputOptions(command)
    .argument("<workflow>", "a workflow's file or name")
    .option("--issue <number>", "take the goal from this GitHub issue, and report progress there", wholeNumber)
    .option("--concurrency <n>", "steps at a time (default: the workflow's, the team's, or 4)", wholeNumber)
    .option("--agent <name>", "use this agent for every role")
    .option("--script <file>", "replace every agent with scripted replies")
    .option("--base <ref>", "start from this commit, leaving uncommitted changes out")
    .option("--include-dirty", "bring uncommitted changes and untracked files along")
    .option("--allow-red-base", "go on when a baseline gate fails on the base")
    .option("--known-failures", "excuse the tests that fail on the base, and no others")
    .option("--approve", "approve every plan in advance")
    .option("--reuse <run>", "keep that run's results for the steps that have not changed")
    .option("--queue <url>", "hand attempts and gates to the workers on this Redis, as redis[s]://…")
    .option("--remote <name>", "with --queue: the git remote through which commits travel (default: origin)");
  addDriveOptions(command).action(run);
}

async function run(name: string, flags: Flags): Promise<void> {
  const definition = loadOrExit(name);
  const site = openSite();
  const { queue, remote, wait, issue, input = [], inputFile, inputs: _, ...options } = flags;
  if (queue === undefined && remote !== undefined)
    throw new UserError("--remote goes with --queue", "add --queue URL, or leave --remote out");
  const { id, notices } = await startRun(site, definition, options, {
    readInputs: (goal) =>
      readInputs(definition.workflow, { ...flags, input: goal === undefined ? input : [...input, `goal=${goal}`] }),
    issue: issue === undefined ? undefined : { number: issue, input, inputFile },
    queue: queue === undefined ? undefined : { url: queue, remote, wait, say: note },
    askAboutDirty: canAsk() ? async (paths) => (await import("../ask/prompts.ts")).askAboutDirty(paths) : undefined,
  });
  for (const notice of notices) note(inert(notice));
  await driveOrDetach(site, id, flags);
}
