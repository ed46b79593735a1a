// A program's own function as an agent. It gets the time limits and the accounting that agent CLIs get.

import { promptWithInstructions } from "../jobs/agents/adapter.ts";
import { agentEnvironment } from "../jobs/agents/environment.ts";
import { reportedUsage } from "../jobs/agents/fields.ts";
import { failed, INTERRUPTED, outOfTime } from "../jobs/agents/outcome.ts";
import * as registry from "../jobs/agents/registry.ts";
import type { AgentCall, AgentOutcome } from "../model/agent-call.ts";
import { FAILURE_KINDS, type Failure, NO_USAGE, type Usage } from "../model/failure.ts";
import type { JsonObject } from "../model/json.ts";
import { oneLine } from "../model/text.ts";
import { Countdown } from "../system/process/countdown.ts";
import { keepLocked } from "../system/process/lock.ts";

export type Provider = (call: ProviderCall) => ProviderReply | Promise<ProviderReply>;

export interface ProviderCall {
  /** The role's instructions and the whole prompt, which ends by saying how to reply. */
  prompt: string;
  /** One for each step: several when steps are coalesced. `prompt` is the step's own text. */
  tasks: { id: string; prompt: string; writes: string[]; schema?: JsonObject }[];
  /** Where to work, in the attempt's private checkout. */
  cwd: string;
  /** The environment for anything that it starts: crew's without credentials, under the workflow's and the agent's. */
  env: Record<string, string>;
  access: "read" | "write";
  shell: boolean;
  model?: string;
  args: string[];
  /** What is left of the dollar budget. */
  maxUsd?: number;
  /** Fires on a timeout or a cancel. Stop changing files then. */
  signal: AbortSignal;
  /** Appends to the attempt's log. This and `activity` are signs of life for `idleTimeout`. */
  log(text: string): void;
  /** A short line for the live view. */
  activity(text: string): void;
  /** All that this call has spent so far. It counts even if the call throws, is stopped or dies with its process. */
  spent(usage: Partial<Usage>): void;
}

/** The agent's final text, or a failure whose kind decides how it is retried. */
export type ProviderReply =
  | string
  | { text: string; usage?: Partial<Usage> }
  | { failure: { kind: (typeof FAILURE_KINDS)[number]; message: string; retryAt?: number }; usage?: Partial<Usage> };

/** A function cannot be killed, so one that ignores its signal is left behind after this long. */
const GRACE_MS = 5000;
const ABANDONED: unique symbol = Symbol("abandoned");

/** Makes `provider: NAME` valid in this process's teams. */
export function registerProvider(name: string, provider: Provider): void {
  registry.registerProvider(name, (call) => supervised(provider, call));
}

async function supervised(provider: Provider, call: AgentCall): Promise<AgentOutcome> {
  call.signal.throwIfAborted();
  const stop = new AbortController();
  const timers: Countdown[] = [];
  const after = (ms: number, action: () => void): Countdown => {
    const timer = new Countdown(ms, action);
    timers.push(timer);
    return timer;
  };
  let cause: Failure | undefined;
  const halt = (failure: Failure): void => {
    cause ??= failure;
    stop.abort(new Error(cause.message));
  };
  const interrupt = (): void => halt(INTERRUPTED);
  const abandoned = new Promise<typeof ABANDONED>((resolve) =>
    stop.signal.addEventListener("abort", () => after(GRACE_MS, () => resolve(ABANDONED))),
  );
  after(call.timeout, () => halt(outOfTime("timeout", call)));
  const idle = after(call.idleTimeout, () => halt(outOfTime("idle", call)));
  let over = false;
  const alive = (tell: (text: string) => void) => (text: string) => {
    if (over) return;
    idle.refresh();
    tell(text);
  };
  call.signal.addEventListener("abort", interrupt);
  try {
    const { tasks, cwd, access, shell, agent, maxUsd } = call;
    const reply = provider({
      prompt: promptWithInstructions(call),
      tasks: tasks.map(({ id, prompt, writes, schema }) => structuredClone({ id, prompt, writes, schema })),
      cwd,
      env: agentEnvironment(call),
      access,
      shell,
      model: agent.model,
      args: [...agent.args],
      maxUsd,
      signal: stop.signal,
      log: alive(call.log),
      activity: alive((text) => call.activity(oneLine(text, 120))),
      spent(usage) {
        if (!over) call.spent(reportedUsage(usage));
      },
    });
    const given = await Promise.race([reply, abandoned]);
    // What it writes from now on would pass for the work of the checkout's next step.
    if (given === ABANDONED) keepLocked(call.root, Promise.resolve(reply));
    const outcome = outcomeOf(given === ABANDONED ? "" : given);
    if (outcome.ok) call.log(outcome.text);
    return cause ? failed(cause, outcome.usage) : outcome;
  } catch (error) {
    if (cause) return failed(cause, NO_USAGE);
    throw error;
  } finally {
    over = true;
    for (const timer of timers) timer.cancel();
    call.signal.removeEventListener("abort", interrupt);
  }
}

function outcomeOf(given: ProviderReply): AgentOutcome {
  // A provider without types may give anything.
  const reply: Exclude<ProviderReply, string> = typeof given === "string" ? { text: given } : { ...given };
  const usage = reportedUsage(reply.usage);
  if ("failure" in reply && reply.failure) {
    const { kind, message, retryAt } = reply.failure;
    const known = FAILURE_KINDS.includes(kind) ? kind : "failed";
    return failed({ kind: known, message: String(message), retryAt: Number(retryAt) || undefined }, usage);
  }
  if ("text" in reply && typeof reply.text === "string") return { ok: true, text: reply.text, denials: [], usage };
  return failed({ kind: "bad-output", message: "The provider returned neither text nor a failure." }, usage);
}
