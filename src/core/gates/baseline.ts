import type { Decision, Turn } from "../state/turn.ts";
import { failureOf, judge, readyGates } from "./gates.ts";

/** Runs `baseline` gates on the base, so that no money is spent on a check that was red to begin with. */
export function judgeBaseline(turn: Turn): Decision | undefined {
  const { state } = turn;
  const [scope] = state.baselines;
  if (!scope) return undefined;
  const revision = state.root.scope.start;
  const names = Object.entries(scope.workflow.gates).flatMap(([name, gate]) => (gate.baseline ? [name] : []));
  const allowed = state.manifest.options.allowRedBase;
  const gates = readyGates(turn, scope, names, revision);
  const check = { node: scope.node, gates, revision, diffBase: revision.commit, artifacts: [], thorough: allowed };
  const judgement = judge(turn, { ...check, purpose: "baseline" });
  if (judgement.verdict === "pending") return judgement.decision;
  if (judgement.verdict === "pass" || allowed) {
    const passed = judgement.findings
      .filter(({ evidence }) => evidence.verdict === "pass")
      .map(({ gate }) => gate.name);
    return {
      event: { type: "baseline-judged", step: scope.node.id, waived: names.filter((name) => !passed.includes(name)) },
    };
  }
  const failure = failureOf(judgement);
  const what = judgement.verdict === "fail" ? "is red before any change" : "could not be checked";
  const message = `the base ${what}: baseline ${failure.message}`;
  return { event: { type: "run-aborted", failure: { ...failure, kind: "red-base", message } } };
}
