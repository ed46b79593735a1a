// From finished work to a step that is done: its gates, its plan, and its loop.

import type { EventBody } from "../../model/events.ts";
import type { GateJob } from "../../model/job.ts";
import { overlay } from "../../model/overlay.ts";
import { planOf } from "../../model/plan.ts";
import type { StepResult } from "../../model/run.ts";
import { plural } from "../../model/text.ts";
import { condition } from "../../workflow/definition/expression/index.ts";
import { planNeedsApproval } from "../approval/approval.ts";
import { resultValue, stepContext } from "../expressions/context.ts";
import { checkRoom } from "../expressions/expansion.ts";
import { unlessFaulty } from "../expressions/faults.ts";
import { type Check, failureOf, type Judged, type Judgement, MENDABLE } from "../gates/check.ts";
import { firstRuns, judge, runAhead } from "../gates/gates.ts";
import { isCommand, landingGates, readyGates, withoutWaived } from "../gates/ready.ts";
import { limitsOf } from "../jobs/attempt-job.ts";
import { judgeTip } from "../landing/red-tip.ts";
import { redsAgainst } from "../retry/retry.ts";
import { endsTheRun, looksRed } from "../speculation/basis.ts";
import { deferrable, mends, queueRunsAll, wasRecalled } from "../speculation/deferral.ts";
import { earlyBasis, mayQueue } from "../speculation/early.ts";
import { latestAttempt, setbacksOf } from "../state/attempts.ts";
import { artifactsAfter } from "../state/inherited.ts";
import { isOnBase } from "../state/phase.ts";
import { tasksOf } from "../state/planners.ts";
import type { Node } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { enderWithin } from "./early-end.ts";

export function checkAttempt(turn: Turn, node: Node): Decision | undefined {
  const { state } = turn;
  // Its gates may read an output that is not there yet. If they are faulty all the same, its turn will show it.
  if (node.progress.early) return unlessFaulty(() => checkEarly(turn, node));
  const check = checkBeforeQueue(turn, node);
  if (!check) return undefined;
  const mending = mendByLanding(turn, node, check);
  if (mending?.verdict === "pending") return mending.decision;
  const { work } = node.progress;
  const clean = !check.deferred && work?.base === state.head.commit && endsTheRun(state, 1, check.gates);
  const judgement = judge(turn, overlay(check, { clean }));
  if (judgement.verdict === "pending") return judgement.decision;
  if (judgement.verdict !== "pass") return refuse(turn, node, check, judgement);
  return { event: work ? { type: "step-queued", step: node.id, deferred: check.deferred } : afterLanding(turn, node) };
}

/** A landing gate has changed files, and may have passed only with those changes. Its verdict is left to the queue. */
function mendByLanding(turn: Turn, node: Node, check: Check): Judgement | undefined {
  if (!wasRecalled(node)) return undefined;
  const gates = landingGates(turn, [node], check.revision).filter(
    (gate) => mends(gate, node) && turn.state.ahead.editors.has(gate.name),
  );
  const mend: Check["mend"] = (gate) => mendable(turn, node, gate.name);
  return judge(turn, { ...check, gates, artifacts: artifactsAfter(node), reds: 1, thorough: true, mend });
}

/**
 * A red that a repair has not mended, or that would end the step, may be the fault of work that has landed. The step
 * then waits in the queue, if that runs all its gates.
 */
function refuse(turn: Turn, node: Node, check: Check, red: Judged): Decision | undefined {
  const doubtful = red.verdict === "fail" && (check.reds > MENDABLE || setbacksOf(node).length > 0);
  const mayWait = doubtful && !isOnBase(turn.state) && queueRunsAll(turn, node, check);
  const tip = mayWait ? judgeTip(turn, [node], red) : undefined;
  if (tip?.verdict === "pending") return tip.decision;
  if (tip?.verdict === "fail") return { event: { type: "step-queued", step: node.id } };
  return { event: { type: "step-refused", step: node.id, failure: failureOf(red) } };
}

/** A red may be its upstream's, so nothing is held against an early step. It goes on only if every first run is green. */
function checkEarly(turn: Turn, node: Node): Decision | undefined {
  const { state } = turn;
  const basis = earlyBasis(state, node);
  const check = basis && !basis.steps.some(looksRed) && checkBeforeQueue(turn, node);
  if (!check) return undefined;
  const run = runAhead(turn, check);
  if (run) return run === "red" ? undefined : run;
  const passed =
    check.gates.every(isCommand) && firstRuns(turn, check).every((first) => first?.verdict === "pass" && !first.mended);
  if (!passed || !node.progress.work || !mayQueue(state, node)) return undefined;
  return { event: { type: "step-queued", step: node.id, deferred: check.deferred } };
}

/** A step's gates without those that are left to the merge queue. `deferred` says that there are such. */
function checkBeforeQueue(turn: Turn, node: Node): (Check & { deferred?: true }) | undefined {
  const check = stepCheck(turn, node);
  const left = check ? deferrable(turn, node, check.gates, check.revision) : [];
  if (!check || left.length === 0) return check;
  return { ...check, gates: check.gates.filter((gate) => !left.includes(gate)), deferred: true };
}

export function judgeStep(turn: Turn, node: Node): Judgement {
  const check = stepCheck(turn, node);
  return check ? judge(turn, check) : { verdict: "pending" };
}

/** Undefined until the baseline has been judged, which decides whether a gate is waived. */
function stepCheck(turn: Turn, node: Node): Check | undefined {
  const { state } = turn;
  const names = withoutWaived(node.scope, node.step.gates);
  if (names.length > 0 && state.baselines.has(node.scope)) return undefined;
  const revision = node.progress.revision ?? state.head;
  const gates = readyGates(turn, node, names, revision);
  const diffBase = node.progress.work?.base ?? node.scope.start.commit;
  const check: Check = { purpose: "step", node, gates, revision, diffBase, artifacts: [], reds: 0 };
  if (gates.length === 0) return check;
  const mend: Check["mend"] = (gate) => mendable(turn, node, gate.name);
  return { ...check, artifacts: artifactsAfter(node), reds: redsAgainst(node, false), mend };
}

/** Each gate mends an attempt's work once, since one that rewrites a file on every run would never be done. */
export function mendable(turn: Turn, node: Node, gate: string): GateJob["mend"] {
  const { work, claim } = node.progress;
  const attempt = latestAttempt(node);
  const ref = attempt?.result?.ref;
  if (!work || !ref || !claim?.writes || node.children || attempt.mendedBy?.includes(gate)) return undefined;
  return { work, ref, ...limitsOf(turn, node), definitionFiles: turn.state.manifest.definitionFiles };
}

export function afterLanding(turn: Turn, node: Node): EventBody {
  // A command may find nothing to do.
  if (!planOf(node.step) || tasksOf(node).length === 0) return complete(turn, node);
  checkRoom(turn.state, tasksOf(node).length);
  return { type: "plan-expanded", step: node.id, held: planNeedsApproval(node) || undefined };
}

/** `made` is a parent's result; a step that ran has its own on record. */
export function complete(turn: Turn, node: Node, made?: StepResult): EventBody {
  const { loop, endWhen } = node.step;
  const done = { type: "step-ended", step: node.id, status: "done", result: made } as const;
  if (!loop && endWhen === undefined) return done;
  const result = made ?? node.progress.result ?? { output: null, summary: "" };
  const value = resultValue(turn, "done", result);
  const context = stepContext(turn, node);
  const { step } = context;
  context.step = (id) => (id === node.step.id ? { ...value, done: step(id)?.done } : step(id));
  if (endWhen !== undefined && condition(endWhen, context)) return { ...done, ends: true };
  if (!loop || enderWithin(node, node.scope)) return done;
  context.previous = value;
  if (condition(loop.until, context)) return done;
  if (node.round - node.pastRounds < loop.max) {
    return {
      type: "round-started",
      step: node.id,
      result: { output: result.output, summary: result.summary, spill: result.spill },
    };
  }
  const message = `"${loop.until}" still does not hold after ${plural(loop.max, "round")}`;
  return { ...done, status: "deadlettered", failure: { kind: "loop", message } };
}
