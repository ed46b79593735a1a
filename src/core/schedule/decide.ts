// The scheduler: given a run's state, the one thing to do next.

import type { EventBody } from "../../model/events.ts";
import type { Failure } from "../../model/failure.ts";
import { hasPlanner, requestApproval } from "../approval/approval.ts";
import { ifAsApproved } from "../approval/shown.ts";
import { advanceContest } from "../candidates/contest.ts";
import { checkCandidate, forCandidates } from "../candidates/entrant.ts";
import { judgeMerge } from "../closeout/merge.ts";
import { onBehalfOf } from "../expressions/faults.ts";
import { judgeBaseline } from "../gates/baseline.ts";
import { land } from "../landing/merge-queue.ts";
import { repairTip } from "../landing/red-tip.ts";
import { afterFailure } from "../retry/retry.ts";
import { prepareEarly, settleEarly } from "../speculation/early.ts";
import { reviewEarly } from "../speculation/review.ts";
import { BUDGET_WARNING, shareSpent } from "../state/budgets.ts";
import { blocksOthers, lineage } from "../state/nodes.ts";
import { asksPerson, isIdle, isOver } from "../state/phase.ts";
import type { Node, State } from "../state/state.ts";
import type { Decision, Turn, World } from "../state/turn.ts";
import { newTurn } from "../state/turn.ts";
import { afterLanding, checkAttempt } from "./complete.ts";
import { concludeParent, concludeRun } from "./conclude.ts";
import { takeUpSkipped } from "./early-end.ts";
import { open } from "./open.ts";
import { settleDoubt } from "./outdated.ts";
import { startAttempt } from "./start.ts";

/** Call it again after applying each decision. With none to make, it says when time alone will change that. */
export function decide(state: State, world: World): Decision | { wakeAt: number } {
  const turn = newTurn(state, world);
  const decision = next(turn);
  return decision ? forCandidates(state, decision) : { wakeAt: turn.wakeAt };
}

function next(turn: Turn): Decision | undefined {
  const { state } = turn;
  const { root } = state;
  if (isOver(state)) return undefined;
  if (state.merge) return judgeMerge(turn, state.merge);
  const idle = isIdle(state);
  if (state.cancelling || state.aborted) return idle ? { event: stop(state) } : undefined;

  const settled = settleDoubt(state);
  if (settled) return { event: settled };
  const [due] = state.due;
  if (due) return onBehalfOf(due, () => ({ event: advance(turn, due) }));
  // Finishing work comes before starting more: it frees paths and dependents.
  return (
    settleEarly(turn) ??
    just(warnOfBudget(state) ?? requestApproval(turn, false)) ??
    onBehalfOf(root, () => judgeBaseline(turn)) ??
    check(turn) ??
    onBehalfOf(root, () => land(turn)) ??
    ifAsApproved(turn, startAttempt(turn)) ??
    prepareEarly(turn) ??
    reviewEarly(turn) ??
    just(turn.reached && { type: "budget-reached", step: turn.reached.step || undefined }) ??
    (idle && !state.paused && turn.wakeAt === Infinity ? whenStuck(turn) : undefined)
  );
}

function advance(turn: Turn, node: Node): EventBody {
  const { phase } = node;
  if (node.cancelling) return ending(node, "cancelled", { kind: "cancelled", message: "cancelled by a person" });
  if (phase.name === "failed") return afterFailure(turn, node, phase.failure, phase.landing ?? false);
  if (phase.name === "checking" || phase.name === "queued") {
    const failure: Failure = { kind: "interrupted", message: "a person sent a message" };
    return { type: "step-refused", step: node.id, failure };
  }
  return phase.name === "finishing" ? afterLanding(turn, node) : open(turn, node);
}

function check(turn: Turn): Decision | undefined {
  for (const node of turn.state.checking) {
    const decision = onBehalfOf(node, () => checkNode(turn, node));
    if (decision) return decision;
  }
  return undefined;
}

function checkNode(turn: Turn, node: Node): Decision | undefined {
  const resumed = takeUpSkipped(node);
  if (resumed) return { event: resumed };
  if (node.children) return node.parent ? concludeParent(turn, node) : concludeRun(turn);
  if (node.phase.name === "contested") return advanceContest(turn, node.phase.contest);
  return node.candidate ? checkCandidate(turn, node.candidate) : checkAttempt(turn, node);
}

/** Nothing runs and no timer is set: only giving way, giving up or a person can move the run. */
function whenStuck(turn: Turn): Decision | undefined {
  const { state, world } = turn;
  const forced = ifAsApproved(turn, startAttempt(turn, true));
  if (forced) return forced;
  const needsPerson = asksPerson(state) || turn.lacks.size > 0;
  if (needsPerson) return world.wait ? undefined : { event: { type: "run-ended", status: "waiting" } };

  const [held] = state.held;
  if (held) {
    // Its plan is not coming. If that is because the planner failed, there is nothing to approve.
    const failed = [...state.nodes.values()].find(
      (node) => hasPlanner(node.step) && blocksOthers(node) && lineage(node).every((at) => !at.step.optional),
    );
    if (!failed) return just(requestApproval(turn, true));
    return just(
      ending(held, "blocked", {
        kind: "dependency",
        message: `no plan was approved, and "${failed.id}" did not finish`,
      }),
    );
  }
  const [queued] = state.queue;
  if (queued?.phase.name !== "queued") throw new Error("the run can neither move nor end");
  const mending = queued.phase.aside && repairTip(turn, queued.phase.aside);
  if (mending) return mending;
  const message = "the rest of its landWith group cannot finish before it lands";
  return just(ending(queued, "blocked", queued.phase.aside ?? { kind: "dependency", message }));
}

function stop({ aborted, rejected }: State): EventBody {
  const reason = aborted?.message ?? (rejected ? "it was rejected" : "it was cancelled");
  return {
    type: "run-ended",
    status: aborted ? "failed" : "cancelled",
    goal: { verdict: "not-achieved", reasons: [reason] },
  };
}

function warnOfBudget(state: State): EventBody | undefined {
  for (const budget of state.budgets.values()) {
    if (!budget.warned && shareSpent(budget) >= BUDGET_WARNING)
      return { type: "budget-warned", step: budget.step || undefined };
  }
  return undefined;
}

function ending(node: Node, status: "blocked" | "cancelled", failure: Failure): EventBody {
  return { type: "step-ended", step: node.id, status, failure };
}

function just(event: EventBody | undefined): Decision | undefined {
  return event && { event };
}
