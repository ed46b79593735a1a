import type { Command } from "commander";
import { UserError } from "../../../model/errors.ts";
import { inert } from "../../../model/text.ts";
import { createRun, type NewRun } from "../../../runs/create/create.ts";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { openSite } from "../../../runs/store/site.ts";
import { canAsk } from "../ask/terminal.ts";
import { driveOrDetach } from "../attend.ts";
import { addInputOptions, type InputOptions, readInputs } from "../inputs.ts";
import { loadOrExit } from "../load-workflow.ts";
import { addDriveOptions, type DriveFlags, wholeNumber } from "../options.ts";
import { note } from "../print.ts";

interface Flags
  extends InputOptions,
    DriveFlags,
    Pick<
      NewRun,
      "concurrency" | "agent" | "base" | "includeDirty" | "allowRedBase" | "approve" | "reuse" | "queue" | "remote"
    > {
  script?: string;
  issue?: number;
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
    .option("--approve", "approve every plan in advance")
    .option("--reuse <run>", "keep that run's results for the steps that have not changed")
    .option("--queue <url>", "hand attempts and gates to the workers on this Redis, as redis[s]://…")
    .option("--remote <name>", "with --queue: the git remote through which commits travel (default: origin)");
  addDriveOptions(command).action(run);
}

async function run(name: string, flags: Flags): Promise<void> {
  const { workflow, files } = loadOrExit(name);
  const site = openSite();
  const { queue, wait } = flags;
  if (queue === undefined && flags.remote !== undefined)
    throw new UserError("--remote goes with --queue", "add --queue URL, or leave --remote out");
  if (queue !== undefined) site.env.CREW_QUEUE_URL = queue;
  const reuse = flags.reuse === undefined ? undefined : resolveRun(site, flags.reuse);
  const script =
    flags.script === undefined ? undefined : (await import("../../../runs/load/script.ts")).loadScript(flags.script);
  const task =
    flags.issue === undefined
      ? undefined
      : await (await import("../../../integrations/github/issue.ts")).goalFromIssue(site, workflow, flags.issue, flags);
  const input = task ? [...(flags.input ?? []), `goal=${task.goal}`] : flags.input;
  const inputs = await readInputs(workflow, { ...flags, input });
  const askAboutDirty = canAsk()
    ? async (paths: string[]): Promise<boolean> => (await import("../ask/prompts.ts")).askAboutDirty(paths)
    : undefined;
  const request = { ...flags, workflow, files, inputs, script, reuse, askAboutDirty, issue: task?.issue };
  const { id, notices } = await (queue === undefined
    ? createRun(site, request)
    : (await import("../../../service/queue.ts")).createQueuedRun(site, { ...request, queue }, { wait, say: note }));
  for (const notice of notices) note(inert(notice));
  await driveOrDetach(site, id, flags);
}
