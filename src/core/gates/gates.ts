// Judging a commit by gates: from evidence where there is some, by starting a job where there is none.

import type { GatePurpose, GateRun } from "../../model/events.ts";
import type { Failure } from "../../model/failure.ts";
import { blamesAccount } from "../../model/failure-kinds.ts";
import type { CommandAction, GateJob } from "../../model/job.ts";
import { memoize } from "../../model/memoize.ts";
import type { Revision } from "../../model/revision.ts";
import { RUN_FILES } from "../../model/run.ts";
import type { Role } from "../../model/team.ts";
import type { Gate } from "../../model/workflow.ts";
import { type Context, renderText } from "../../workflow/definition/expression/index.ts";
import { renderEnv, scopeContext, scopeEnv, stepContext } from "../expressions/context.ts";
import { agentAction, commandAction, jobBase, renderCwd } from "../jobs/actions.ts";
import { chooseAgent, roleLadder } from "../retry/ladder.ts";
import { freeInRole, freeSlots, takesSlot, withinBudget } from "../schedule/capacity.ts";
import { attemptCount } from "../state/attempts.ts";
import { digest } from "../state/digest.ts";
import type { Evidence, Node, Scope } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";

/** A gate with its expressions filled in. */
export interface ReadyGate {
  name: string;
  scope: Scope;
  definition: Gate;
  does: CommandAction | { kind: "agent"; role: string; prompt: string };
  env: Record<string, string>;
  cwd: string;
}

export interface Check {
  purpose: GatePurpose;
  /** On whose behalf. */
  node: Node;
  gates: ReadyGate[];
  revision: Revision;
  diffBase: string;
  artifacts: readonly string[];
  /** A red gate counts only once it has been red twice. */
  confirm?: boolean;
  /** Go on after a red gate, to give every reason. */
  thorough?: boolean;
}

export type Judgement =
  { verdict: "pending"; decision?: Decision } | { verdict: "pass" | "fail" | "inconclusive"; findings: Finding[] };

export interface Finding {
  gate: ReadyGate;
  evidence: Evidence;
}

const AGENT_GATE_TRIES = 3;
/** These decide what crew hands back, so only what this clone saw counts. */
const FINAL: GatePurpose[] = ["closeout", "acceptance-base", "merge"];

export function judge(turn: Turn, check: Check): Judgement {
  const findings: Finding[] = [];
  let failed = false;
  // Commands go first: an agent's opinion costs money, and cannot overrule them.
  const gates = check.gates.toSorted((a, b) => Number(a.does.kind === "agent") - Number(b.does.kind === "agent"));
  const place = digest([check.revision.tree, check.artifacts], 16);
  for (const gate of gates) {
    if (failed && (!check.thorough || gate.does.kind === "agent")) break;
    const key = `${place}-${identity(gate)}${gate.does.kind === "agent" ? `-${digest(check.diffBase, 8)}` : ""}`;
    const evidence = turn.state.evidence.get(key);
    const imported = evidence?.foreign && FINAL.includes(check.purpose);
    if (!evidence || imported || (check.confirm && evidence.verdict === "fail" && evidence.runs < 2)) {
      return { verdict: "pending", decision: startGate(turn, check, gate, key) };
    }
    findings.push({ gate, evidence });
    failed ||= evidence.verdict === "fail";
  }
  if (failed) return { verdict: "fail", findings };
  return { verdict: findings.every(({ evidence }) => evidence.verdict === "pass") ? "pass" : "inconclusive", findings };
}

/** Renders gates where `at` stands: a step that names them, or a workflow. */
export function readyGates(turn: Turn, at: Node | Scope, names: string[], revision: Revision): ReadyGate[] {
  if (names.length === 0) return [];
  const scope = "workflow" in at ? at : at.scope;
  const context: Context =
    "workflow" in at ? scopeContext(turn, at, undefined, revision) : stepContext(turn, at, undefined, revision);
  return names.map((name) => {
    const definition = scope.workflow.gates[name] as Gate;
    const does =
      definition.kind === "command"
        ? commandAction(definition.run, context)
        : { kind: definition.kind, role: definition.role, prompt: renderText(definition.prompt, context) };
    const env = { ...scopeEnv(turn, scope), ...renderEnv(definition.env, context) };
    return { name, scope, definition, does, env, cwd: renderCwd(definition.cwd, context) };
  });
}

export function withoutWaived(scope: Scope, names: string[] = []): string[] {
  return names.filter((name) => !scope.waived.includes(name));
}

export function distinct(gates: ReadyGate[]): ReadyGate[] {
  return [...new Map(gates.map((gate) => [identity(gate), gate])).values()];
}

export function describe({ gate, evidence }: Finding): string {
  return gateOutcome(gate.name, evidence);
}

export function gateOutcome(name: string, { verdict, reason }: Pick<Evidence, "verdict" | "reason">): string {
  const what = { pass: "passed", fail: "failed", inconclusive: "gave no verdict" }[verdict];
  return `gate "${name}" ${what}${verdict === "pass" ? "" : `: ${reason}`}`;
}

/** Why a judgement that is no pass turns work down. */
export function failureOf({ verdict, findings }: Exclude<Judgement, { verdict: "pending" }>): Failure {
  const finding = findings.find(({ evidence }) => evidence.verdict === verdict) as Finding;
  const { detail, job } = finding.evidence;
  const log = job === undefined ? undefined : RUN_FILES.log(job);
  return { kind: verdict === "fail" ? "gate" : "inconclusive", message: describe(finding), detail, log };
}

const identity: (gate: ReadyGate) => string = memoize(({ name, definition, does, env, cwd }) =>
  digest([does, env, cwd, definition.timeout, definition.kind === "command" ? definition.inconclusive : name], 16),
);

function startGate(turn: Turn, check: Check, gate: ReadyGate, key: string): Decision | undefined {
  const { state } = turn;
  const { purpose, node, revision, artifacts } = check;
  const { name, scope, does, definition } = gate;
  if ([...state.running].some((job) => job.kind === "gate" && job.key === key)) return undefined;
  if (takesSlot(purpose, node) && freeSlots(state, node) <= 0) return undefined;

  const run: GateRun = { key, gate: name, purpose, step: node.parent ? node.id : undefined, revision };
  const env =
    purpose === "step" ? { ...gate.env, CREW_STEP: node.id, CREW_ATTEMPT: `${attemptCount(node) || 1}` } : gate.env;
  const base = jobBase(turn, scope, { revision, artifacts, env, cwd: gate.cwd, timeout: definition.timeout });
  if (does.kind === "command") {
    const inconclusive = definition.kind === "command" ? definition.inconclusive : [];
    const job: GateJob = { ...base, kind: "gate", name, action: { ...does, inconclusive } };
    const command = purpose === "merge" ? does.display : undefined;
    return { event: { type: "gate-started", job: job.id, command, ...run }, job };
  }

  // Trouble with an account that is being waited out spends no try.
  const misses = (state.unanswered.get(key) ?? []).filter((failure) => !blamesAccount(failure));
  const abandon = (reason: string): Decision => ({ event: { type: "gate-abandoned", ...run, reason } });
  const last = misses.at(-1);
  if (last && misses.length >= AGENT_GATE_TRIES)
    return abandon(`no valid answer in ${misses.length} tries (${last.message})`);
  if (!withinBudget(turn, scope) || freeInRole(state, scope, does.role) <= 0) return undefined;
  const role = scope.team?.roles[does.role] as Role;
  const chosen = chooseAgent(turn, roleLadder(state, scope, role.agent), misses.length);
  if (!chosen) return undefined;
  if ("failure" in chosen) return abandon(chosen.failure.message);
  const again = last ? `\n\nYour last answer was of no use: ${last.message}` : "";
  const action = {
    ...agentAction(turn, scope, { ...role, access: "read" }, chosen.agent),
    prompt: does.prompt + again,
    turn: (state.gateTurns.get(name) ?? 0) + 1,
  };
  const job: GateJob = { ...base, kind: "gate", name, action, diffBase: check.diffBase || undefined };
  job.env = { ...job.env, CREW_STEP: name, CREW_ATTEMPT: `${misses.length + 1}` };
  const within = scope.node.id || undefined;
  return { event: { type: "gate-started", job: job.id, agent: chosen.choice, within, ...run }, job };
}
