// Judges a workflow's final commit, and hands a failed closeout to the repair role.

import type { Inspection } from "../../model/events.ts";
import type { Failure } from "../../model/failure.ts";
import { FAILURE_KINDS } from "../../model/failure.ts";
import { FAILURES } from "../../model/failure-kinds.ts";
import type { Revision } from "../../model/revision.ts";
import type { Goal } from "../../model/run.ts";
import { listSome } from "../../model/text.ts";
import { matcher } from "../../workflow/graph/glob.ts";
import { scopeContext } from "../expressions/context.ts";
import { renderGlobs } from "../expressions/expansion.ts";
import { unlessFaulty } from "../expressions/faults.ts";
import { describe, distinct, type Finding, failureOf, judge, type ReadyGate, readyGates } from "../gates/gates.ts";
import { failureReport } from "../jobs/briefing.ts";
import { artifactsAfter, inherited, roleOf } from "../state/inherited.ts";
import { childrenOf, hasFailed, landedBy, subtree } from "../state/nodes.ts";
import type { Node, Scope } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { followUpStep } from "./follow-up.ts";
import { ineffectiveSteps } from "./ineffective.ts";

/** Each step may add a gate of its own, so they are rendered once for a closeout and not once for each gate run. */
const rendered = new WeakMap<Revision, ReadyGate[]>();

/** Undefined while a gate runs. */
export function closeOut(turn: Turn, scope: Scope): Decision | { goal: Goal; failure?: Failure } | undefined {
  const { state } = turn;
  const { node, start, workflow } = scope;
  const revision = node.parent ? (node.progress.revision ?? state.head) : state.head;
  if (state.baselines.has(scope)) return undefined;

  const changed = renderGlobs(workflow.closeout.changed, scopeContext(turn, scope));
  const inspection = scope.inspection?.head === revision.commit ? scope.inspection : undefined;
  const seeksUndone = !node.parent || workflow.closeout.effectiveness === "fail";
  const worthALook = changed.length > 0 || (seeksUndone && revision.commit !== start.commit);
  if (state.manifest.git && worthALook && !inspection) {
    if (state.gitWork.has("inspection")) return undefined;
    return { event: { type: "inspection-started", step: node.id, from: start.commit, changed } };
  }

  const sitting = node.progress.revision as Revision;
  const gates =
    rendered.get(sitting) ??
    distinct([
      ...closeoutGates(turn, scope, revision),
      ...readyGates(turn, scope, workflow.closeout.acceptance, revision),
    ]);
  rendered.set(sitting, gates);
  const check = { node, diffBase: start.commit, thorough: true };
  const final = judge(turn, { ...check, purpose: "closeout", gates, revision, artifacts: artifactsAfter(node) });
  if (final.verdict === "pending") return final.decision;

  const red = final.findings.filter(({ evidence }) => evidence.verdict === "fail");
  const faults = [...red.map(describe), ...shortfalls(turn, scope, revision, inspection, changed)];
  const failure = final.verdict === "pass" ? undefined : failureOf(final);
  if (faults.length > 0)
    return repair(turn, scope, red, faults) ?? { goal: { verdict: "not-achieved", reasons: faults }, failure };

  const doubts = final.findings.filter(({ evidence }) => evidence.verdict === "inconclusive").map(describe);
  for (const gate of readyGates(turn, scope, workflow.closeout.acceptance, start)) {
    const artifacts = node.progress.received;
    const before = judge(turn, { ...check, purpose: "acceptance-base", gates: [gate], revision: start, artifacts });
    if (before.verdict === "pending") return before.decision;
    if (before.verdict === "pass")
      doubts.push(`acceptance gate "${gate.name}" already passed on the base, so it proves nothing`);
    if (before.verdict === "inconclusive") doubts.push(`on the base, ${before.findings.map(describe)}`);
  }
  if (doubts.length > 0) return { goal: { verdict: "unverified", reasons: doubts }, failure };

  const passed = final.findings.map(({ gate }) => gate.name);
  // With no gate of its own, the closeout can still cite what judged this very tree on its way in.
  if (passed.length === 0 && !node.parent) {
    for (const { revision: judged, verdict, purpose, gate, foreign } of state.evidence.values()) {
      if (judged.tree === revision.tree && verdict === "pass" && purpose !== "baseline" && !foreign) passed.push(gate);
    }
  }
  if (passed.length === 0)
    return { goal: { verdict: "unchecked", reasons: ["nothing was checked: no gate judged the result"] } };
  const flipped = (name: string): string =>
    workflow.closeout.acceptance.includes(name) ? ", and failed on the base" : "";
  return {
    goal: { verdict: "achieved", reasons: [...new Set(passed)].map((name) => `gate "${name}" passed${flipped(name)}`) },
  };
}

/** Those that `closeout.gates` lists, or else every command gate that is a baseline or that steps or landing name. */
export function closeoutGates(turn: Turn, scope: Scope, revision: Revision): ReadyGate[] {
  const { closeout, landing, gates } = scope.workflow;
  if (closeout.gates) return readyGates(turn, scope, [...closeout.gates, ...scope.waived], revision);
  const commands = (names: string[] = []): string[] => names.filter((name) => gates[name]?.kind === "command");
  const namedBy = (node: Node): ReadyGate[] => {
    // An optional step that failed is excused only if nothing of it has landed.
    if (hasFailed(node) && (!node.children || landedBy(turn.state, node).length === 0)) return [];
    const render = (): ReadyGate[] => readyGates(turn, node, commands(node.step.gates), revision);
    const own = node.progress.claim ? render() : (unlessFaulty(render) ?? []);
    if (!node.inner) return [...own, ...childrenOf(node).flatMap(namedBy)];
    const included = closeoutGates(turn, node.inner, revision);
    return [...own, ...included.filter(({ does }) => does.kind === "command")];
  };
  // What had to hold before the work must still hold after it.
  const baselines = Object.keys(gates).filter((name) => gates[name]?.baseline);
  const own = readyGates(turn, scope, [...commands([...landing.gates, ...baselines]), ...scope.waived], revision);
  return distinct([...own, ...childrenOf(scope.node).flatMap(namedBy)]);
}

/** What is wrong with the result whatever the gates say. */
function shortfalls(
  { state }: Turn,
  scope: Scope,
  revision: Revision,
  inspection: Inspection | undefined,
  changed: string[],
): string[] {
  // What a followed branch or a step of another workflow changed is not this workflow's doing.
  const own = changed.length > 0 ? landedBy(state, scope.node).flatMap(({ result }) => result?.paths ?? []) : [];
  const unchanged = changed.filter((glob) => inspection?.unchanged.includes(glob) || !own.some(matcher([glob])));
  const faults = unchanged.map((glob) => `nothing that matches ${glob} was changed`);
  const followed = new Set(childrenOf(scope.node).flatMap(({ id, origin }) => (origin === "follow" ? [id] : [])));
  const nothingLeft =
    revision.tree === scope.start.tree ||
    (followed.size > 0 &&
      state.landed.every(({ step, revision }) => followed.has(step) || inspection?.undone.includes(revision.commit)));
  const writers =
    state.manifest.git && nothingLeft
      ? subtree(scope.node)
          .filter(hadToWrite)
          .map(({ id }) => id)
      : [];
  if (writers.length > 0) faults.push(`the files are as they began, although ${listSome(writers)} had to change them`);
  if (scope.workflow.closeout.effectiveness === "fail") {
    faults.push(
      ...ineffectiveSteps(state, scope).map(({ step, reason }) => `step "${step}" was ineffective: ${reason}`),
    );
  }
  return faults;
}

function hadToWrite(node: Node): boolean {
  const { phase, progress, children } = node;
  const done = phase.name === "ended" && phase.status === "done";
  const writer = roleOf(node)?.access === "write" && Boolean(progress.claim?.writes?.length);
  return done && writer && !children && !inherited(node, "allowEmpty");
}

function repair(turn: Turn, scope: Scope, red: Finding[], faults: string[]): Decision | undefined {
  const settings = scope.workflow.closeout.repair;
  const children = childrenOf(scope.node);
  // Each revision has the rounds anew.
  const since = children.slice(children.findLastIndex(({ origin }) => origin === "revision") + 1);
  if (!settings || since.filter(({ origin }) => origin === "repair").length >= settings.rounds) return undefined;
  const reports = red.map((finding) => failureReport(turn, failureOf({ verdict: "fail", findings: [finding] })));
  const text = [
    "The team's work is in these files, and it did not pass its final checks. Find the cause and put it right.",
    ...reports,
    ...faults.slice(red.length),
  ].join("\n\n");
  // Optional, because the closeout is the judge: a repair that fails leaves the goal unmet, not the run failed.
  const step = { ...followUpStep(scope, "repair", text), optional: true, retry: { on: REPAIR_RETRIES } };
  return { event: { type: "steps-added", parent: scope.node.id, steps: [step], origin: "repair" } };
}

/** A round that changes nothing is spent. Only slips are tried again within it, a stray edit among them. */
const REPAIR_RETRIES = FAILURE_KINDS.filter((kind) => FAILURES[kind].nature === "mishap" || kind === "scope");
