// Judges a workflow's final commit: by its commands, by experiments on those, and then by its agent gates.

import type { Failure } from "../../model/failure.ts";
import type { Verdict } from "../../model/job.ts";
import type { Revision } from "../../model/revision.ts";
import type { Goal } from "../../model/run.ts";
import { listSome, plural } from "../../model/text.ts";
import { scopeContext } from "../expressions/context.ts";
import { renderGlobs } from "../expressions/expansion.ts";
import { type Check, describe, type Finding, failureOf, LAST_WORD, MENDABLE } from "../gates/check.ts";
import { excusedIn } from "../gates/expected.ts";
import { judge } from "../gates/gates.ts";
import { isCommand, type ReadyGate, readyGates } from "../gates/ready.ts";
import { isClean } from "../gates/weigh.ts";
import { failureReport } from "../jobs/told.ts";
import { overtakenSteps } from "../speculation/overtaken.ts";
import { settleReviews } from "../speculation/review.ts";
import { artifactsAfter } from "../state/inherited.ts";
import type { Scope, State } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { NOTHING_TRIED, type Proved, proofRequest, prove, reviewersFor } from "./experiments.ts";
import { finalGates } from "./final-gates.ts";
import { addTest, hasRepairLeft, repair } from "./repair.ts";
import { shortfalls } from "./shortfalls.ts";

/** Undefined while a gate runs. */
export function closeOut(turn: Turn, scope: Scope): Decision | { goal: Goal; failure?: Failure } | undefined {
  const { state } = turn;
  const { node, start, workflow } = scope;
  const revision = node.parent ? (node.progress.revision ?? state.head) : state.head;
  if (state.baselines.has(scope)) return undefined;
  const gates = gatesOf(turn, scope, revision);
  const commands = gates.filter(isCommand);

  const changed = renderGlobs(workflow.closeout.changed, scopeContext(turn, scope));
  const inspection = scope.inspection?.head === revision.commit ? scope.inspection : undefined;
  const seeksUndone = !node.parent || workflow.closeout.effectiveness === "fail";
  const worthALook = changed.length > 0 || (seeksUndone && revision.commit !== start.commit);
  if (state.manifest.git && worthALook && !inspection) {
    if (state.gitWork.has("inspection")) return undefined;
    const prove = node.parent ? undefined : proofRequest(turn, commands);
    return { event: { type: "inspection-started", step: node.id, from: start.commit, changed, prove } };
  }

  // The verdict that ends a run comes from a clean run. An included workflow's is followed by the run's own.
  const burden = { clean: !node.parent, reds: hasRepairLeft(scope) ? MENDABLE : LAST_WORD };
  const check = { ...burden, node, revision, diffBase: start.commit, artifacts: artifactsAfter(node), thorough: true };
  const ran = judge(turn, { ...check, purpose: "closeout", gates: commands, target: inspection?.proof?.from });
  if (ran.verdict === "pending") return ran.decision;
  const lacks = shortfalls(turn, scope, revision, inspection, changed);

  const acceptanceDoubts = ran.verdict === "fail" || lacks.length > 0 ? [] : onTheBase(turn, scope);
  if (!Array.isArray(acceptanceDoubts)) return acceptanceDoubts.decision;
  const sound = ran.verdict === "pass" && lacks.length === 0 && acceptanceDoubts.length === 0;
  const proved = sound && inspection?.proof ? prove(turn, check, ran.findings, inspection.proof) : NOTHING_TRIED;
  if ("verdict" in proved) return proved.decision;
  const test = proved.unread && !proved.fault && addTest(scope, proved.unread);
  if (test) return test;

  const reviewers = reviewersFor(
    turn,
    gates.filter((gate) => !isCommand(gate)),
    proved,
  );
  const unreviewed = proved.altered && reviewers.length === 0 ? proved.altered : undefined;
  const objections = [proved.fault, unreviewed].filter((objection) => objection !== undefined);
  const asked = ran.verdict === "fail" || objections.length > 0 ? [] : reviewers;
  const review: Check = { ...check, purpose: "closeout", gates: asked };
  const settled = node.parent ? undefined : settleReviews(state, review);
  if (settled) return settled;
  const reviewed = judge(turn, review);
  if (reviewed.verdict === "pending") return reviewed.decision;

  const findings = [...ran.findings, ...reviewed.findings];
  return verdictOn(turn, scope, { revision, commands, findings, objections, lacks, acceptanceDoubts, proved });
}

/** All that a closeout has found out. */
interface Case {
  revision: Revision;
  commands: ReadyGate[];
  findings: Finding[];
  /** What the experiments hold against the result. */
  objections: Failure[];
  /** What is wrong with it whatever the gates say. */
  lacks: string[];
  acceptanceDoubts: string[];
  proved: Proved;
}

/** A fault goes to repair while there are rounds left. Doubts alone leave the goal unverified. */
function verdictOn(
  turn: Turn,
  scope: Scope,
  { revision, commands, findings, objections, lacks, acceptanceDoubts, proved }: Case,
): Decision | { goal: Goal; failure?: Failure } {
  const { node, workflow } = scope;
  const having = (verdict: Verdict): Finding[] => findings.filter(({ evidence }) => evidence.verdict === verdict);
  const [red, open] = [having("fail"), having("inconclusive")];
  const failure =
    red.length + open.length > 0
      ? failureOf({ verdict: red.length > 0 ? "fail" : "inconclusive", findings })
      : undefined;
  const lines = [...excusedLines(commands), ...proved.lines, ...overtakenSteps(node)];
  const goal = (verdict: Goal["verdict"], reasons: string[]): { goal: Goal; failure?: Failure } => ({
    goal: { verdict, reasons, evidence: lines.length > 0 ? lines : undefined },
    failure,
  });
  const faults = [...red.map((finding) => failureOf({ verdict: "fail", findings: [finding] })), ...objections];
  if (faults.length + lacks.length > 0) {
    const reports = [...faults.map((fault) => failureReport(turn, fault)), ...lacks];
    return repair(scope, reports) ?? goal("not-achieved", [...faults.map(({ message }) => message), ...lacks]);
  }
  const unread = proved.unread
    ? [`no check reads ${listSome(proved.unread)}: every command gate passes with that code garbled`]
    : [];
  const doubts = [...open.map(describe), ...acceptanceDoubts, ...unread];
  if (doubts.length > 0) return goal("unverified", doubts);

  const passed =
    findings.length > 0 || node.parent ? findings.map(({ gate }) => gate.name) : passedOnTheWay(turn.state, revision);
  if (passed.length === 0) return goal("unchecked", ["nothing was checked: no gate judged the result"]);
  const flipped = (name: string): string =>
    workflow.closeout.acceptance.includes(name) ? ", and failed on the base" : "";
  return goal(
    "achieved",
    [...new Set(passed)].map((name) => `gate "${name}" passed${flipped(name)}`),
  );
}

/** By a parent's `progress.revision`, which is a new object each time that its children have all ended. */
const rendered = new WeakMap<Revision, ReadyGate[]>();

/** Each step may add a gate of its own, so they are rendered once for a closeout and not at every decision. */
function gatesOf(turn: Turn, scope: Scope, revision: Revision): ReadyGate[] {
  const key = scope.node.progress.revision as Revision;
  const gates = rendered.get(key) ?? finalGates(turn, scope, revision);
  rendered.set(key, gates);
  return gates;
}

/** Why the acceptance gates prove nothing, if they do not fail on the base. */
function onTheBase(turn: Turn, { node, start, workflow }: Scope): string[] | { decision?: Decision } {
  const doubts: string[] = [];
  const check = { node, revision: start, diffBase: start.commit, artifacts: node.progress.received, onBase: true };
  for (const gate of readyGates(turn, node.inner as Scope, workflow.closeout.acceptance, start)) {
    const before = judge(turn, { ...check, purpose: "acceptance-base", gates: [gate], reds: MENDABLE, wantsRed: true });
    if (before.verdict === "pending") return before;
    if (before.verdict === "pass")
      doubts.push(`acceptance gate "${gate.name}" already passed on the base, so it proves nothing`);
    if (before.verdict === "inconclusive") doubts.push(`on the base, ${before.findings.map(describe)}`);
  }
  return doubts;
}

/** With no gate of its own, the closeout can still cite what judged this very tree on its way in. */
function passedOnTheWay({ evidence, jobs }: State, { tree }: Revision): string[] {
  return [...evidence.values()].flatMap(({ revision, verdict, purpose, gate, foreign, job, trials }) => {
    const counts =
      revision.tree === tree && verdict === "pass" && purpose !== "baseline" && purpose !== "judge" && !foreign;
    return counts && (trials.some(isClean) || jobs[(job ?? 0) - 1]?.agent) ? [gate] : [];
  });
}

function excusedLines(gates: ReadyGate[]): string[] {
  return gates.flatMap((gate) => {
    const tests = excusedIn(gate);
    return tests
      ? [
          `In gate "${gate.name}", ${plural(tests.length, "test")} that failed on the base may still fail: ${listSome(tests, 5)}`,
        ]
      : [];
  });
}
