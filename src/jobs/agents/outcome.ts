import type { AgentCall, AgentOutcome } from "../../model/agent-call.ts";
import { messageOf, UserError } from "../../model/errors.ts";
import type { Failure, Usage } from "../../model/failure.ts";
import { formatDuration } from "../../model/text.ts";

export const INTERRUPTED: Failure = { kind: "interrupted", message: "the agent was stopped before it finished" };

export const CUT_OFF: Failure = { kind: "bad-output", message: "the reply was cut off at the model's output limit" };

/** No limit lasts this long, so a later reset is a misreading, and may not even be a date. */
const MAX_RESET_MS = 366 * 86_400_000;

export function failed(failure: Failure, usage: Usage): AgentOutcome {
  const { retryAt = 0, ...undated } = failure;
  return { ok: false, failure: retryAt < Date.now() + MAX_RESET_MS ? failure : undated, usage };
}

export function outOfTime(kind: "timeout" | "idle", call: AgentCall): Failure {
  return kind === "timeout"
    ? { kind, message: `the agent timed out after ${formatDuration(call.timeout)} (timeout)` }
    : { kind, message: `the agent was idle for ${formatDuration(call.idleTimeout)} (idleTimeout)` };
}

/** A UserError says that the agent cannot be used as it is set up, which another attempt would not change. */
export function thrownFailure(error: unknown, call: AgentCall): Failure {
  if (call.signal.aborted) return INTERRUPTED;
  return { kind: error instanceof UserError ? "unavailable" : "crash", message: messageOf(error) };
}
