import type { AgentCall, AgentOutcome } from "../model/agent-call.ts";
import type { Failure, Usage } from "../model/failure.ts";
import { formatDuration } from "../model/text.ts";

export const INTERRUPTED: Failure = { kind: "interrupted", message: "The agent was stopped before it finished." };

export function failed(failure: Failure, usage: Usage): AgentOutcome {
  return { ok: false, failure, usage };
}

export function outOfTime(kind: "timeout" | "idle", call: AgentCall): Failure {
  return kind === "timeout"
    ? { kind, message: `The agent timed out after ${formatDuration(call.timeout)} (timeout).` }
    : { kind, message: `The agent was idle for ${formatDuration(call.idleTimeout)} (idleTimeout).` };
}
