import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../model/errors.ts";
import type { Failure } from "../../model/failure.ts";
import type { AttemptJob, CommandAction, Task } from "../../model/job.ts";
import type { Json } from "../../model/json.ts";
import { RUN_FILES } from "../../model/run.ts";
import { schemaProblem } from "../../model/schema.ts";
import { clip, formatDuration, oneLine } from "../../model/text.ts";
import { describeEnd, type RunResult, runProcess } from "../../system/process/run.ts";
import type { Answer } from "./answer.ts";
import { INTERRUPTED, type JobContext, workingFolder } from "./context.ts";
import { collectOutput } from "./output.ts";

const MAX_SUMMARY = 4000;
/** How often the last line of a command's output is shown as what it is doing. */
const ACTIVITY_MS = 250;

export async function runCommand(
  job: AttemptJob,
  action: CommandAction,
  top: string,
  context: JobContext,
): Promise<Answer> {
  const { schema } = job.tasks[0] as Task;
  const spill = RUN_FILES.spill(job.id, 1);
  const stdout = collectOutput(join(context.folder, spill));
  const end = await runShell(action, { ...job, env: { ...context.env, ...job.env } }, top, context, stdout.write);
  const { text, spilled } = stdout.end();
  if (end.end !== "exit" || end.code !== 0) return { outcome: "failed", failure: failureOf(end, job.timeout, context) };

  const result = {
    output: text as Json,
    summary: clip(text, MAX_SUMMARY),
    spill: spilled && spill,
    spillDigest: spilled,
  };
  if (!schema) return { outcome: "done", result };
  const bad = (message: string): Answer => ({
    outcome: "failed",
    failure: { kind: "bad-output", message, detail: result.summary },
  });
  let value: Json;
  try {
    value = JSON.parse(spilled ? readFileSync(join(context.folder, spill), "utf8") : text);
  } catch (error) {
    return bad(`its output is not JSON: ${messageOf(error)}`);
  }
  const problem = schemaProblem(schema, value);
  return problem
    ? bad(`its output does not match the schema: ${problem}`)
    : { outcome: "done", result: spilled ? result : { ...result, output: value } };
}

/** Runs a step's or a gate's command, with both streams going to the log. */
export async function runShell(
  { script, idleTimeout }: CommandAction,
  { cwd, env, timeout }: { cwd: string; env: Record<string, string>; timeout: number },
  top: string,
  { secrets, log, signal, activity }: JobContext,
  onStdout?: (chunk: Buffer) => void,
): Promise<RunResult> {
  // What set-up printed stays in the log, and explains nothing about this command.
  log.mark();
  let shownAt = 0;
  const record = (chunk: Buffer): void => {
    log.write(chunk);
    if (Date.now() - shownAt < ACTIVITY_MS) return;
    shownAt = Date.now();
    activity(
      oneLine(
        stripVTControlCharacters(log.tail())
          .trimEnd()
          .split(/[\r\n]/)
          .at(-1) ?? "",
      ),
    );
  };
  // Each stream is masked by itself, or the other could cut a secret in two.
  const stderr = secrets.stream(record);
  const stdout = secrets.stream((chunk) => {
    record(chunk);
    onStdout?.(chunk);
  });
  const end = await runProcess({
    command: { script },
    cwd: workingFolder(top, cwd),
    env,
    timeout: timeout || undefined,
    idleTimeout,
    signal,
    onStdout: stdout.write,
    onStderr: stderr.write,
  });
  stdout.end();
  stderr.end();
  return end;
}

export function describeExit(end: RunResult, timeout: number): string {
  return end.end === "timeout" ? `timed out after ${formatDuration(timeout)}` : describeEnd(end);
}

function failureOf(end: RunResult, timeout: number, { log }: JobContext): Failure {
  if (end.end === "aborted") return INTERRUPTED;
  return {
    kind: end.end === "timeout" || end.end === "idle" ? end.end : "crash",
    message: `the command ${describeExit(end, timeout)}`,
    detail: log.tail(),
  };
}
