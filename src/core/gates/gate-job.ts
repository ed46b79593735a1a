// Starts one run of a gate, if it may start now.

import type { GatePurpose, GateRun } from "../../model/events.ts";
import { blamesAccount } from "../../model/failure-kinds.ts";
import type { CheckAction, Checkout, GateJob, JobBase } from "../../model/job.ts";
import type { Role } from "../../model/team.ts";
import type { Gate } from "../../model/workflow.ts";
import { agentAction, jobBase } from "../jobs/actions.ts";
import { chooseAgent, roleLadder } from "../retry/ladder.ts";
import { freeInRole, freeSlots, isLockInUse, takesSlot, withinBudget } from "../schedule/capacity.ts";
import { overtakenSteps } from "../speculation/overtaken.ts";
import { attemptCount, latestAttempt } from "../state/attempts.ts";
import { principal } from "../state/contests.ts";
import { lessonOn } from "../state/lessons.ts";
import type { Decision, Turn } from "../state/turn.ts";
import type { Check } from "./check.ts";
import { expectedOf } from "./expected.ts";
import { gateKey, type ReadyGate, subjectOf } from "./ready.ts";
import { earlierReview, passedChecks } from "./review-notes.ts";
import type { Conditions } from "./weigh.ts";

const AGENT_GATE_TRIES = 3;
const EXPERIMENTS: GatePurpose[] = ["old-tests", "old-code", "garbled", "cross-tests"];

export function startGate(
  turn: Turn,
  check: Check,
  gate: ReadyGate,
  key: string,
  conditions: Conditions = "any",
): Decision | undefined {
  const { state } = turn;
  const { purpose, node, revision, artifacts, ahead, landing } = check;
  const { name, scope, does, definition, locks } = gate;
  if ([...state.running].some((job) => job.kind === "gate" && job.key === key)) return undefined;
  if ((takesSlot(purpose, node) && freeSlots(state, node) <= 0) || isLockInUse(state, locks)) return undefined;

  const run = { key, gate: name, purpose, step: node.parent ? node.id : undefined, revision, ahead, landing };
  const env =
    purpose === "step"
      ? { ...gate.env, CREW_STEP: principal(node).id, CREW_ATTEMPT: `${attemptCount(node) || 1}` }
      : gate.env;
  const base = jobBase(turn, scope, { revision, artifacts, env, cwd: gate.cwd, timeout: definition.timeout });
  if (does.kind === "agent") return askAgent(turn, check, { ...gate, does }, run, base);

  const { inconclusive } = definition as Extract<Gate, { kind: "command" }>;
  const action: CheckAction = {
    ...does,
    inconclusive,
    listTests: purpose === "baseline" || purpose === "base-tests" || undefined,
    expected: expectedOf(state, check, gate),
  };
  const clean = conditions !== "any";
  const alone = clean || lessonOn(state, "turns", subjectOf(gate)) !== undefined;
  const job: GateJob = {
    ...base,
    kind: "gate",
    name,
    action,
    alone: alone || undefined,
    mend: mendOf(turn, check, gate),
  };
  if (EXPERIMENTS.includes(purpose)) job.experiment = true;
  if (check.mendsLater?.(gate)) job.mendsLater = true;
  if (conditions === "quiet") job.quiet = true;
  if (clean && job.checkout) job.checkout.fresh = true;
  if (job.checkout) job.checkout.since = sinceOf(check, job.checkout);
  if (check.rebuilt && job.checkout) job.checkout.rebuilt = true;
  const shown = {
    command: purpose === "merge" ? does.display : undefined,
    clean: clean || undefined,
    locks: locks.length > 0 ? locks : undefined,
  };
  return { event: { type: "gate-started", job: job.id, ...shown, ...run }, job };
}

/** The files that are new in what a gate judges have to look newest to a build tool. */
function sinceOf({ purpose, diffBase }: Check, { base = diffBase }: Checkout): string[] | undefined {
  if (purpose === "merge") return [diffBase];
  return purpose === "step" || purpose === "landing" ? [base, diffBase] : undefined;
}

/** A file that the gate rewrites on the base too, such as a fixture that a test regenerates, is no fix to a step's work. */
function mendOf({ state }: Turn, check: Check, gate: ReadyGate): GateJob["mend"] {
  const mend = check.mend?.(gate);
  if (!mend) return undefined;
  const onBase = state.jobs[(state.evidence.get(gateKey(gate, state.root.scope.start, []))?.job ?? 0) - 1];
  const rewritten = onBase?.kind === "gate" && onBase.result?.verdict ? onBase.result.rewritten : undefined;
  const own = new Set(latestAttempt(check.node)?.result?.paths);
  return { ...mend, except: rewritten?.filter((path) => !own.has(path)) };
}

function overtakenNote({ purpose, node }: Check): string {
  const lines = purpose === "closeout" ? overtakenSteps(node) : [];
  if (lines.length === 0) return "";
  return `\n\n${lines.join("\n")}\nCheck that those files still agree with the final code, above all in docs and comments.`;
}

function askAgent(
  turn: Turn,
  check: Check,
  { name, scope, does }: ReadyGate & { does: { kind: "agent" } },
  run: GateRun,
  base: JobBase,
): Decision | undefined {
  const { state } = turn;
  const { key } = run;
  // Trouble with an account that is being waited out spends no try.
  const misses = (state.unanswered.get(key) ?? []).filter((failure) => !blamesAccount(failure));
  const abandon = (reason: string): Decision => ({ event: { type: "gate-abandoned", ...run, reason } });
  const last = misses.at(-1);
  if (last && misses.length >= AGENT_GATE_TRIES)
    return abandon(`no valid answer in ${misses.length} tries (${last.message})`);
  if (!withinBudget(turn, scope) || freeInRole(state, scope, does.role) <= 0) return undefined;
  const role = scope.team?.roles[does.role] as Role;
  const chosen = chooseAgent(turn, roleLadder(state, scope, does.role), misses.length);
  if (!chosen) return undefined;
  if ("failure" in chosen) return abandon(chosen.failure.message);
  const again = last ? `\n\nYour last answer was of no use: ${last.message}` : "";
  const action = {
    ...agentAction(turn, scope, { ...role, access: "read" }, chosen.agent),
    prompt: does.prompt + overtakenNote(check) + again,
    choices: does.choices,
    turn: (state.gateTurns.get(name) ?? 0) + 1,
    earlier: earlierReview(turn, check, name),
    checks: passedChecks(turn, check),
  };
  const job: GateJob = { ...base, kind: "gate", name, action, diffBase: check.diffBase || undefined };
  job.env = { ...job.env, CREW_STEP: name, CREW_ATTEMPT: `${misses.length + 1}` };
  const within = scope.node.id || undefined;
  return {
    event: { type: "gate-started", job: job.id, agent: chosen.choice, within, role: does.choices && does.role, ...run },
    job,
  };
}
