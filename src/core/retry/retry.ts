// What follows a failed attempt.
import type { EventBody, EventOf } from "../../model/events.ts";
import type { Failure, FailureKind } from "../../model/failure.ts";
import { spentBudget } from "../state/budgets.ts";
import { landingOf, retryOf, roleOf } from "../state/inherited.ts";
import type { Node } from "../state/state.ts";
import type { Turn } from "../state/turn.ts";
import { ACCOUNT_FAILURES, backoffAfter, chooseAgent, isDown, isOutage, stepLadder } from "./ladder.ts";

type Retry = Partial<Omit<EventOf<"retry-scheduled">, "type" | "step" | "at">>;

/** A step runs alone on its paths after its first conflict, so more than a few mean that something keeps moving them. */
const MAX_CONFLICTS = 5;
const JITTER = 0.3;
/** The attempt's edits are sound as far as they go, so the next one need not redo them. */
const WORTH_KEEPING: FailureKind[] = [
  "gate",
  "conflict",
  "bad-output",
  "setup",
  "budget",
  "quota",
  "rate-limit",
  "overload",
];
/** Waiting changes nothing for these. */
const IMMEDIATE: FailureKind[] = ["gate", "conflict"];

export function afterFailure(turn: Turn, node: Node, failure: Failure, atLanding: boolean): EventBody {
  const verdict = decideRetry(turn, node, failure, atLanding);
  if (typeof verdict === "string") return { type: "step-ended", step: node.id, status: verdict, failure };
  if ("kind" in verdict) return { type: "step-ended", step: node.id, status: "deadlettered", failure: verdict };
  const defaults = {
    notBefore: 0,
    cost: "spent",
    escalate: false,
    from: startOfNext(node, failure),
    release: false,
  } as const;
  return { type: "retry-scheduled", step: node.id, ...defaults, ...verdict };
}

/** Whether a step that the landing gates turn down gets another try. */
export function mayFix(node: Node): boolean {
  return retryOf(node).repeatable && node.progress.fixes < landingOf(node).fixAttempts;
}

function decideRetry(
  turn: Turn,
  node: Node,
  failure: Failure,
  atLanding: boolean,
): Retry | Failure | "blocked" | "deadlettered" {
  const { state, world } = turn;
  const { progress } = node;
  const { kind } = failure;
  const policy = retryOf(node);

  if (kind === "inconclusive") return "blocked";
  if (kind === "hook" || kind === "expression") return "deadlettered";
  if (kind === "regroup" || (kind === "budget" && spentBudget(state, node.scope))) return { cost: "free" };
  if (kind === "interrupted") {
    return policy.repeatable || progress.adopt || state.rerunInterrupted ? { cost: "free" } : "blocked";
  }
  // The followed branch did not land, and the team has nobody who may write.
  if (node.step.kind === "agent" && !roleOf(node)) return "deadlettered";
  if (kind === "conflict" && (atLanding || progress.adopt)) {
    return progress.conflicts < MAX_CONFLICTS ? { cost: "extra", release: true } : "deadlettered";
  }
  if (atLanding) return mayFix(node) ? { cost: "extra", escalate: true } : "deadlettered";

  const trouble = state.troubles.get(state.history.get(node.id)?.at(-1)?.job.agent?.account ?? "");
  if (trouble && ACCOUNT_FAILURES.includes(kind)) {
    if (isDown(trouble)) {
      const next = chooseAgent(turn, stepLadder(state, node), progress.rung);
      return next && "failure" in next ? "deadlettered" : { cost: "free" };
    }
    if (kind === "quota") return { cost: "free", release: true };
    if (isOutage(trouble) && (policy.on?.includes(kind) ?? true)) return { cost: "free" };
  }

  const spent = progress.attempts - progress.granted;
  if (spent >= policy.attempts || (policy.on && !policy.on.includes(kind))) return "deadlettered";
  if (isGoingInCircles(turn, node, failure)) {
    return {
      ...failure,
      message: `${failure.message} (an earlier attempt left the same files and failed in the same way)`,
    };
  }
  const wait = IMMEDIATE.includes(kind) ? 0 : backoffAfter(Math.max(1, spent), policy.backoff);
  const notBefore = wait === 0 ? 0 : Math.round(world.now + wait * (1 + JITTER * (2 * world.random() - 1)));
  return { notBefore, escalate: kind !== "setup" && !progress.adopt };
}

function startOfNext({ step, progress }: Node, { kind }: Failure): "work" | "start" | "tip" {
  if (kind === "interrupted") return "start";
  if (step.kind !== "agent") return kind === "gate" && !progress.adopt ? "work" : "tip";
  return progress.work && !progress.unsafe && WORTH_KEEPING.includes(kind) ? "work" : "start";
}

/** The same agent would be asked the same thing once more. */
function isGoingInCircles({ state }: Turn, node: Node, { kind }: Failure): boolean {
  const { work, setbacks, rung } = node.progress;
  if (node.step.kind !== "agent" || !work || !["gate", "scope", "conflict"].includes(kind)) return false;
  const repeated = setbacks.some(({ tree, failure }) => tree === work.tree && failure.kind === kind);
  return repeated && rung >= stepLadder(state, node).names.length - 1;
}
