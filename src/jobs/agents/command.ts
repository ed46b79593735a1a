import { stripVTControlCharacters } from "node:util";
import type { AgentCall, AgentOutcome } from "../../model/agent-call.ts";
import { NO_USAGE } from "../../model/failure.ts";
import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { oneLine } from "../../model/text.ts";
import { promptWithInstructions, scratchFile } from "./adapter.ts";
import { agentEnvironment } from "./environment.ts";
import { object, reportedUsage } from "./fields.ts";
import { readEnding, textBefore } from "./final-object.ts";
import { failed } from "./outcome.ts";
import { endFailure, supervise } from "./supervise.ts";
import { Tail } from "./tail.ts";

const ACTIVITY_EVERY_MS = 200;

/** The `command` provider: the prompt on stdin, the final text on stdout, a non-zero exit for failure. */
export async function callCommand(call: AgentCall): Promise<AgentOutcome> {
  const { command = [], args, model } = call.agent;
  const tasks = call.tasks.map(({ id, prompt, writes }) => ({ id, prompt, writes }));
  const stdout = new Tail();
  let shown = 0;
  const show = (chunk: Buffer): void => {
    if (Date.now() - shown < ACTIVITY_EVERY_MS) return;
    shown = Date.now();
    const line = oneLine(chunk.subarray(-1000).toString().trimEnd().split("\n").at(-1) ?? "", 120);
    if (line && !/^[{}`]/.test(line)) call.activity(line);
  };
  const run = await supervise(call, {
    command: [...command, ...args],
    env: {
      ...agentEnvironment(call),
      ...(model !== undefined && { CREW_MODEL: model }),
      CREW_TASKS: scratchFile(call, "crew-tasks.json", JSON.stringify(tasks)),
    },
    stdin: promptWithInstructions(call),
    siftStderr(chunk) {
      if (chunk) show(chunk);
      return chunk;
    },
    onStdout(chunk) {
      call.log(chunk);
      stdout.push(chunk);
      show(chunk);
    },
  });

  const text = stripVTControlCharacters(stdout.text());
  const ending = readEnding(text);
  const usage = ending.kind === "object" ? reportedUsage(ending.value.usage) : NO_USAGE;
  const failure = endFailure("the agent", { ...run, stderr: run.stderr || text.slice(-2000).trim() }, call);
  if (failure) return failed(failure, usage);
  if (ending.kind === "object" && escapesBudget(call, ending.value.usage)) {
    const message =
      'the budget in dollars cannot be counted: the agent reports only tokens. Have it report "usd" too, or give it a price';
    return failed({ kind: "unavailable", message }, usage);
  }
  if (stdout.isCut && ending.kind === "prose" && /\]\s*\}[\s`]*$/.test(text.slice(-100))) {
    return failed(
      { kind: "bad-output", message: "the agent's result is too large to read; put large data in a file" },
      usage,
    );
  }
  // A cost reported on its own, after the answer, is no part of the answer.
  const onlyUsage = ending.kind === "object" && isUsageAlone(ending.value);
  return { ok: true, text: onlyUsage ? textBefore(text, ending.start) : text, denials: [], usage };
}

/** Whether a CLI reports dollars is known before the run starts. For a program, only its reply can tell. */
function escapesBudget({ maxUsd, agent }: AgentCall, reported: Json | undefined): boolean {
  const { inputTokens, outputTokens } = reportedUsage(reported);
  return (
    maxUsd !== undefined && !agent.price && inputTokens + outputTokens > 0 && (object(reported).usd ?? null) === null
  );
}

function isUsageAlone({ usage, ...rest }: JsonObject): boolean {
  return Object.keys(rest).length === 0 && isObject(usage) && Object.keys(NO_USAGE).some((key) => key in usage);
}
