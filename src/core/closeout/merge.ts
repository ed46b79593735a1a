// Has a run's closeout gates judge the commit that `crew merge` or `crew pr` would deliver.

import { LAST_WORD } from "../gates/check.ts";
import { judge } from "../gates/gates.ts";
import { artifactsAfter } from "../state/inherited.ts";
import { isIdle } from "../state/phase.ts";
import type { State } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { finalGates } from "./final-gates.ts";

export function judgeMerge(
  turn: Turn,
  { revision, target, withdrawn }: NonNullable<State["merge"]>,
): Decision | undefined {
  const { state } = turn;
  const { root: node } = state;
  if (!isIdle(state)) return undefined;
  const undecided = { type: "merge-judged", verdict: "inconclusive" } as const;
  if (withdrawn || state.rejected) return { event: { ...undecided, gates: [] } };

  const gates = finalGates(turn, node.scope, revision);
  const check = { node, gates, revision, target, diffBase: target.commit, artifacts: artifactsAfter(node) };
  const judgement = judge(turn, { ...check, purpose: "merge", thorough: true, clean: true, reds: LAST_WORD });
  if (judgement.verdict === "pending") {
    if (judgement.decision || turn.wakeAt < Infinity) return judgement.decision;
    return { event: { ...undecided, gates: [], lacks: turn.lacks.has("budget") ? "budget" : "quota" } };
  }
  const judged = judgement.findings.map(({ gate, evidence: { verdict, reason, detail, job } }) => ({
    name: gate.name,
    verdict,
    reason,
    detail,
    job,
  }));
  return { event: { type: "merge-judged", verdict: judgement.verdict, gates: judged } };
}
