// Judging a commit by gates: from evidence where there is enough, by starting a job where there is not.
import type { GatePurpose, Lesson } from "../../model/events.ts";
import { listSome, oneLine } from "../../model/text.ts";
import { digest } from "../state/digest.ts";
import { lessonOn, setupSubject } from "../state/lessons.ts";
import type { Evidence, State } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { wordsKey } from "../state/words.ts";
import type { Check, Finding, Judgement } from "./check.ts";
import { excusedIn } from "./expected.ts";
import { startGate } from "./gate-job.ts";
import { gateKey, isCommand, type ReadyGate, subjectOf } from "./ready.ts";
import { alwaysFailing, flakyTests, isMixed, weigh } from "./weigh.ts";

/** Only these decide nothing about what crew hands back, so only here does an imported verdict count. */
const ON_THE_WAY: GatePurpose[] = ["baseline", "step", "landing"];

export function judge(turn: Turn, check: Check): Judgement {
  const findings: Finding[] = [];
  let failed = false;
  // Commands go first: an agent's opinion costs money, and cannot overrule them.
  for (const gate of check.gates.toSorted((a, b) => Number(isCommand(b)) - Number(isCommand(a)))) {
    if (failed && (!check.thorough || !isCommand(gate))) break;
    const evidence = isCommand(gate) ? byCommand(turn, check, gate) : byAgent(turn, check, gate);
    if (!evidence || "event" in evidence) return { verdict: "pending", decision: evidence };
    findings.push({ gate, evidence });
    failed ||= evidence.verdict === "fail";
  }
  if (failed) return { verdict: "fail", findings };
  return { verdict: findings.every(({ evidence }) => evidence.verdict === "pass") ? "pass" : "inconclusive", findings };
}

/** Undefined while the gate runs or has to wait. */
type Outcome = Evidence | Decision | undefined;

export function agentKey(state: State, gate: ReadyGate, check: Check): string {
  return `${gateKey(gate, check.revision, check.artifacts)}-${digest(check.diffBase, 8)}${wordsKey(state)}`;
}

/** What the first run of each command gate says, which is enough to tell whether to build on a commit. */
export function firstRuns({ state }: Turn, check: Check): (Evidence | undefined)[] {
  return check.gates.filter(isCommand).map((gate) => evidenceFor(state, check, commandKey(gate, check)));
}

/** Starts the next command gate that has not run on a commit, and confirms nothing. */
export function runAhead(turn: Turn, check: Check): Decision | "red" | undefined {
  const runs = firstRuns(turn, check);
  const index = runs.findIndex((evidence) => evidence?.verdict !== "pass");
  const gate = check.gates.filter(isCommand)[index];
  if (!gate || runs[index]) return gate && "red";
  return startGate(turn, { ...check, ahead: true }, gate, commandKey(gate, check), check.clean ? "clean" : "any");
}

function byAgent(turn: Turn, check: Check, gate: ReadyGate): Outcome {
  const key = agentKey(turn.state, gate, check);
  return evidenceFor(turn.state, check, key) ?? startGate(turn, check, gate, key);
}

function byCommand(turn: Turn, check: Check, gate: ReadyGate): Outcome {
  const { state } = turn;
  const key = commandKey(gate, check);
  const evidence = evidenceFor(state, check, key);
  const trials = evidence?.trials ?? [];
  const { mended } = evidence ?? {};
  if (mended && evidence?.step === check.node.id && check.mend?.(gate)?.work.base === mended.work.base)
    return { event: { type: "work-mended", step: check.node.id, gate: gate.name, ...mended } };
  if (evidence?.edits && check.mend?.(gate)) return startGate(turn, check, gate, key);
  if (!evidence?.flaky && isMixed(trials)) return lessonLearnt(state, gate, key, "flaky", flakyTests(trials));

  const { start } = state.root.scope;
  const onBase: Check = { ...check, purpose: "base-flakes", revision: start, mend: undefined };
  const baseKey = commandKey(gate, onBase);
  const others = state.manifest.git && (evidenceFor(state, onBase, baseKey)?.trials ?? []);
  const base = check.revision.tree === start.tree ? "this" : others;
  const known = (kind: Lesson["kind"]): Lesson | undefined => lessonOn(state, kind, subjectFor(state, gate, kind));
  const weighing = weigh(trials, check, { flaky: known("flaky"), knows: (cause) => Boolean(known(cause)), base });
  if ("next" in weighing) {
    if (weighing.next === "base") return startGate(turn, onBase, gate, baseKey, "quiet");
    return startGate(turn, check, gate, key, weighing.next);
  }

  const { verdict, because, racy } = weighing;
  if (because && !known(because)) return lessonLearnt(state, gate, key, because);
  const found = { ...(evidence as Evidence), verdict };
  if (check.onBase && verdict === "fail" && trials.at(-1)?.timedOut) return { ...found, verdict: "inconclusive" };
  if (verdict === "pass") return unlessMendedOnTarget(turn, check, gate, found);
  if (!racy) return found;
  const reason = `it failed ${racy.reds} of ${racy.runs} clean runs of the same files, and the base does not flake so: ${found.reason}`;
  return { ...found, reason };
}

/** A green that rests on known failures is red if the target no longer has one of them. */
function unlessMendedOnTarget(turn: Turn, check: Check, gate: ReadyGate, green: Evidence): Outcome {
  const { state } = turn;
  const { target } = check;
  if (!target || target.tree === state.root.scope.start.tree) return green;
  const failing = alwaysFailing(green.trials);
  if (failing.length === 0) return green;
  const onTarget: Check = { ...check, purpose: "target-tests", revision: target };
  const key = commandKey(gate, onTarget);
  const there = evidenceFor(state, onTarget, key)?.trials.findLast(({ fresh }) => fresh);
  if (!there) return startGate(turn, onTarget, gate, key, "clean");
  // A red that names no tests says nothing of these.
  const still = new Set(there.tests?.failed.map(({ id }) => id) ?? (there.verdict === "pass" ? [] : failing));
  const broken = failing.filter((id) => !still.has(id));
  if (broken.length === 0) return green;
  if (green.trials.length < check.reds) return startGate(turn, check, gate, green.key, "quiet");
  const reason = `it fails tests that have been mended since the run's base: ${oneLine(listSome(broken, 5), 500)}`;
  const told = green.trials.at(-1)?.tests?.failed.filter(({ id }) => broken.includes(id)) ?? [];
  return { ...green, verdict: "fail", reason, detail: told.map(({ id, message }) => `${id}\n${message}`).join("\n\n") };
}

/** A verdict that excuses some tests is filed apart from one that does not. */
function commandKey(gate: ReadyGate, { revision, artifacts }: Check): string {
  return gateKey(gate, revision, artifacts) + (excusedIn(gate) ? "-known" : "");
}

function evidenceFor({ evidence }: State, { purpose }: Check, key: string): Evidence | undefined {
  const found = evidence.get(key);
  return found?.foreign && !ON_THE_WAY.includes(purpose) ? undefined : found;
}

function subjectFor(state: State, gate: ReadyGate, kind: Lesson["kind"]): string {
  return kind === "setup" ? setupSubject(state) : subjectOf(gate);
}

function lessonLearnt(state: State, gate: ReadyGate, key: string, kind: Lesson["kind"], tests?: string[]): Decision {
  const { name } = gate;
  const named = tests?.length ? `, in ${oneLine(listSome(tests, 5), 500)}` : "";
  const message = {
    turns: `Gate "${name}" gave another verdict beside other gates than alone, so its runs now take turns.`,
    setup: `Gate "${name}" gave another verdict after a reused set-up than after a new one, so set-up is now repeated for each tree.`,
    flaky: `Gate "${name}" is flaky${named}: it both passed and failed on the same files, so it now needs more runs either way.`,
  }[kind];
  const lesson = { kind, gate: name, subject: subjectFor(state, gate, kind), tests };
  return { event: { type: "lesson-learnt", key, lesson, message } };
}
