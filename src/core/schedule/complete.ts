// From finished work to a step that is done: its gates, its plan, and its loop.

import type { EventBody } from "../../model/events.ts";
import type { GateJob } from "../../model/job.ts";
import type { StepResult } from "../../model/run.ts";
import { plural } from "../../model/text.ts";
import { condition } from "../../workflow/definition/expression/index.ts";
import { resultValue, stepContext } from "../expressions/context.ts";
import { checkRoom } from "../expressions/expansion.ts";
import { failureOf, type Judgement } from "../gates/check.ts";
import { judge } from "../gates/gates.ts";
import { readyGates, withoutWaived } from "../gates/ready.ts";
import { limitsOf } from "../jobs/attempt-job.ts";
import { tasksOf } from "../reduce/steps.ts";
import { redsAgainst } from "../retry/retry.ts";
import { latestAttempt } from "../state/attempts.ts";
import { artifactsAfter } from "../state/inherited.ts";
import type { Node } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";

export function checkAttempt(turn: Turn, node: Node): Decision | undefined {
  const judgement = judgeStep(turn, node);
  if (judgement.verdict === "pending") return judgement.decision;
  if (judgement.verdict !== "pass")
    return { event: { type: "step-refused", step: node.id, failure: failureOf(judgement) } };
  return { event: node.progress.work ? { type: "step-queued", step: node.id } : afterLanding(turn, node) };
}

export function judgeStep(turn: Turn, node: Node): Judgement {
  const { state } = turn;
  const names = withoutWaived(node.scope, node.step.gates);
  if (names.length === 0) return { verdict: "pass", findings: [] };
  // Whether a gate is waived is not known until the baseline has been judged.
  if (state.baselines.has(node.scope)) return { verdict: "pending" };
  const revision = node.progress.revision ?? state.head;
  const gates = readyGates(turn, node, names, revision);
  const diffBase = node.progress.work?.base ?? node.scope.start.commit;
  const check = { node, gates, revision, diffBase, artifacts: artifactsAfter(node), reds: redsAgainst(node, false) };
  return judge(turn, { ...check, purpose: "step", mend: (gate) => mendable(turn, node, gate.name) });
}

/** Each gate mends an attempt's work once, since one that rewrites a file on every run would never be done. */
function mendable(turn: Turn, node: Node, gate: string): GateJob["mend"] {
  const { work, claim } = node.progress;
  const attempt = latestAttempt(node);
  const ref = attempt?.result?.ref;
  if (!work || !ref || !claim?.writes || node.children || attempt.mendedBy?.includes(gate)) return undefined;
  return { work, ref, ...limitsOf(turn, node), definitionFiles: turn.state.manifest.definitionFiles };
}

export function afterLanding(turn: Turn, node: Node): EventBody {
  if (node.step.kind !== "agent" || !node.step.plan) return complete(turn, node);
  checkRoom(turn.state, tasksOf(node).length);
  return { type: "plan-expanded", step: node.id };
}

/** `made` is a parent's result; a step that ran has its own on record. */
export function complete(turn: Turn, node: Node, made?: StepResult): EventBody {
  const { loop } = node.step;
  const done = { type: "step-ended", step: node.id, status: "done", result: made } as const;
  if (!loop) return done;
  const result = made ?? node.progress.result ?? { output: null, summary: "" };
  const value = resultValue(turn, "done", result);
  const context = stepContext(turn, node);
  const { step } = context;
  context.step = (id) => (id === node.key ? value : step(id));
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
