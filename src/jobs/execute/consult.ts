// One call of an agent, for steps and for agent gates alike.
import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { AgentTask, Reply } from "../../model/agent-call.ts";
import type { Failure, Usage } from "../../model/failure.ts";
import type { AgentAction, JobBase } from "../../model/job.ts";
import { RUN_FILES, replaceRunFiles, runFilesIn } from "../../model/run.ts";
import { removeIfKilled } from "../../system/process/run.ts";
import { callAgent } from "../agents/call.ts";
import { applyFileOperations, FILE_OPERATIONS, needsFileOperations } from "../agents/file-operations.ts";
import { readReplies, replyInstructions } from "../agents/reply.ts";
import { type JobContext, workingFolder } from "./context.ts";

export type Consultation = { usage: Usage } & ({ replies: Reply[]; denials: string[] } | { failure: Failure });

export async function consult(
  job: JobBase,
  action: AgentAction,
  { body, tasks, top }: { body: string; tasks: AgentTask[]; top: string },
  context: JobContext,
): Promise<Consultation> {
  const { secrets, folder } = context;
  const cwd = workingFolder(top, job.cwd);
  const operates = needsFileOperations(action);
  const prompt = [
    action.goal && `# The team's goal\n\n${action.goal}`,
    body,
    operates && FILE_OPERATIONS,
    replyInstructions(tasks),
  ]
    .filter(Boolean)
    .join("\n\n");
  const record = join(folder, RUN_FILES.prompt(job.id));
  mkdirSync(dirname(record), { recursive: true });
  writeFileSync(record, secrets.mask(prompt));

  mkdirSync(join(context.home, "scratch"), { recursive: true, mode: 0o700 });
  const scratch = realpathSync(mkdtempSync(join(context.home, "scratch", `${job.run}-${job.id}.`)));
  // It holds the prompt unmasked.
  const revoke = removeIfKilled([scratch]);
  try {
    const localize = copyRunFiles(prompt, folder, scratch);
    const outcome = await callAgent({
      ...action,
      prompt: localize(prompt),
      tasks: tasks.map(({ id, prompt, writes, turn, schema }) => ({
        id,
        prompt: localize(prompt),
        writes,
        turn,
        schema,
      })),
      root: top,
      cwd,
      scratch,
      inherited: context.env,
      secrets: job.secrets,
      env: job.env,
      timeout: job.timeout,
      signal: context.signal,
      log: context.log.write,
      activity: context.activity,
      spent: context.spent,
    });
    const { usage } = outcome;
    const problem =
      outcome.ok && operates && applyFileOperations(outcome.text, { root: top, cwd, log: context.log.write });
    if (problem) return { usage, failure: { kind: "bad-output", message: secrets.mask(problem) } };
    if (outcome.ok)
      return {
        usage,
        replies: readReplies(secrets.mask(outcome.text), tasks),
        denials: outcome.denials.map(secrets.mask),
      };
    const { message, detail } = outcome.failure;
    return {
      usage,
      failure: { ...outcome.failure, message: secrets.mask(message), detail: detail && secrets.mask(detail) },
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
    revoke();
  }
}

/** The run's folder is inside the user's git folder, which no agent is let into, so it gets copies. */
function copyRunFiles(prompt: string, folder: string, scratch: string): (text: string) => string {
  const copies = new Map<string, string>();
  for (const name of runFilesIn(prompt, folder)) {
    if (!existsSync(join(folder, name))) continue;
    copies.set(name, join(scratch, basename(name)));
    copyFileSync(join(folder, name), join(scratch, basename(name)), constants.COPYFILE_FICLONE);
  }
  return (text) => replaceRunFiles(text, folder, (name) => copies.get(name));
}
