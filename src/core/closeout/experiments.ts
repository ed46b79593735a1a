// Tests the tests. The gates have passed on the result; each experiment runs them on another tree that git has built,
// to see whether that pass means anything.

import type { Doubt } from "../../model/doubts.ts";
import { type GatePurpose, type Proof, type ProofRequest, toGarble } from "../../model/events.ts";
import type { Failure } from "../../model/failure.ts";
import type { Revision } from "../../model/revision.ts";
import {
  describeVanished,
  inSilentFiles,
  keysIn,
  namesATest,
  testKey,
  vanishedTests,
} from "../../model/test-results.ts";
import { listSome } from "../../model/text.ts";
import { namesLiterally } from "../../workflow/graph/glob.ts";
import { unlessFaulty } from "../expressions/faults.ts";
import { type Check, type Finding, failureOf, type Judged, type Judgement, MENDABLE } from "../gates/check.ts";
import { holdsInlineTests, testGlobs } from "../gates/expected.ts";
import { judge } from "../gates/gates.ts";
import { gateKey, isCommand, type ReadyGate, readyGates } from "../gates/ready.ts";
import { alwaysFailing } from "../gates/weigh.ts";
import { authoredWrites } from "../jobs/attempt-job.ts";
import { failureReport } from "../jobs/told.ts";
import type { Turn } from "../state/turn.ts";
import { testEdits, witnessesOf } from "./doubts.ts";

export interface Proved {
  /** For people. */
  lines: string[];
  /** For the agent gates. */
  shown: string[];
  /** Wrong whatever anyone says. */
  fault?: Failure;
  /** The change altered what was expected. That stands only if an agent gate is shown it, and passes. */
  altered?: Failure;
  /** Changed code that no gate notices. */
  unread?: string[];
}

export const NOTHING_TRIED: Proved = { lines: [], shown: [] };

type Pending = Extract<Judgement, { verdict: "pending" }>;
type Run = (purpose: GatePurpose, gates: ReadyGate[], revision: Revision, more?: Partial<Check>) => Judgement;

/** What a followed or merged branch brought is not the run's change, so the latest such commit is where it starts. */
export function proofRequest(turn: Turn, commands: ReadyGate[]): ProofRequest | undefined {
  const { state } = turn;
  const edits = testEdits(turn);
  if (commands.length + edits.length === 0) return undefined;
  const merges = state.landed.map(({ step }) => state.nodes.get(step)?.progress.work?.merges);
  const from = merges.findLast(Boolean) ?? state.root.scope.start.commit;
  return { from, ...testGlobs(state), edits, project: state.manifest.projects?.[0] };
}

/** `passed` are the closeout's command gates, on the result. */
export function prove(
  turn: Turn,
  check: Omit<Check, "purpose" | "gates">,
  passed: Finding[],
  proof: Proof,
): Proved | Pending {
  const { workflow, waived } = turn.state.root.scope;
  const run: Run = (purpose, gates, revision, more) =>
    judge(turn, { ...check, thorough: false, clean: true, reds: MENDABLE, purpose, gates, revision, ...more });
  const experiments = workflow.closeout.proof !== false && passed.length > 0;
  // A gate that reports tests is the likeliest to have something to say.
  const reporting = passed.filter(({ evidence }) => evidence.trials.at(-1)?.tests).map(({ gate }) => gate);
  const gates = [...new Set([...reporting, ...passed.map(({ gate }) => gate)])];
  const proved: Proved = { lines: [], shown: [] };

  const { doubts = [] } = proof;
  const aboutTests = proof.altered.length + doubts.length > 0;
  const gone = aboutTests || proof.code.length > 0 ? vanished(turn, run, passed, proof) : undefined;
  if (gone && "verdict" in gone) return gone;
  if (gone && !aboutTests && !proof.code.some(holdsInlineTests)) return { ...proved, fault: gone };
  if (!experiments) return noteDoubts(proved, doubts);

  const edited = proof.altered.length > 0;
  const old =
    proof.oldTests &&
    (edited
      ? oldTestsOn(turn, run, gates, proof.oldTests, proof)
      : hiddenByNewTests(turn, run, reporting, proof.oldTests, proof));
  if (old && "verdict" in old) return old;
  const changes = [old, gone].filter((change) => change !== undefined);
  if (changes.length > 0) noteAltered(turn, proved, changes, proof.altered);
  else if (edited && proof.oldTests) proved.lines.push("The tests as they were before still pass on the new code.");
  const open = unsettled(turn, run, passed, proof);
  if ("verdict" in open) return open;
  noteDoubts(proved, open);

  const flipped = passed.some(({ gate }) => [...workflow.closeout.acceptance, ...waived].includes(gate.name));
  let noticed = flipped || old !== undefined;
  const idle = idleTests(turn, passed, proof);
  if (idle) {
    const line = `No new test passed, although the run added ${listSome(idle)}.`;
    proved.lines.push(line);
    proved.shown.push(`${line} A test that the runner does not find, or skips, checks nothing.`);
  } else if (proof.oldCode) {
    const tried = run("old-code", reporting.length > 0 ? reporting : gates, proof.oldCode, RED_PROVES);
    if (tried.verdict === "pending") return tried;
    noticed ||= tried.verdict === "fail";
    if (tried.verdict === "fail") proved.lines.push("The new tests fail on the old code, so they prove the change.");
    if (tried.verdict === "pass") {
      const line = "The new and edited tests also pass on the old code, so they do not prove the change.";
      proved.lines.push(line);
      proved.shown.push(`${line} That is as it should be for a refactoring, and not for a fix or a feature.`);
    }
  }
  // What one project's tests noticed says nothing about its neighbours.
  if ((noticed && !proof.outside) || !proof.garbled) return proved;
  // The same gates passed on the result, so any other outcome comes from the garbling, and a timeout too.
  const tried = run("garbled", gates, proof.garbled, { ...RED_PROVES, onBase: false });
  if (tried.verdict === "pending") return tried;
  if (tried.verdict === "pass") return { ...proved, unread: toGarble(proof) };
  proved.lines.push("The gates fail when the changed code is garbled, so they do read it.");
  return proved;
}

/**
 * The added test files, if the results by test show nothing for them. They can still fail on the old code, by not
 * compiling. A helper or a fixture that is added for an edited test brings no new test either, so edits rule it out.
 */
function idleTests({ state }: Turn, passed: Finding[], { from, altered, newTests }: Proof): string[] | undefined {
  const sameTests = passed.flatMap(({ gate, evidence }) => {
    const { tests } = evidence.trials.at(-1) ?? {};
    if (!tests) return [];
    const before = state.baseTests.get(gateKey(gate, from, []));
    const old = new Set(before?.map(testKey));
    return before !== undefined && keysIn(tests.passed).every((key) => old.has(key));
  });
  return altered.length === 0 && sameTests.length > 0 && sameTests.every(Boolean) ? newTests : undefined;
}

const RED_PROVES: Partial<Check> = { reds: 1, wantsRed: true, onBase: true };

/** The agent gates, each with what the experiments have to show it. */
export function reviewersFor(turn: Turn, own: ReadyGate[], { shown, altered }: Proved): ReadyGate[] {
  const gates = own.length === 0 && altered ? includedReviewers(turn) : own;
  if (shown.length === 0) return gates;
  const section = `\n\n## What crew's experiments found\n\n${shown.join("\n\n")}`;
  return gates.map((gate) =>
    gate.does.kind === "agent"
      ? { ...gate, does: { ...gate.does, prompt: gate.does.prompt.trimEnd() + section } }
      : gate,
  );
}

function includedReviewers(turn: Turn): ReadyGate[] {
  const { nodes, head } = turn.state;
  return [...nodes.values()]
    .flatMap(({ inner, parent }) =>
      inner && parent ? readyGates(turn, inner, inner.workflow.closeout.gates ?? [], head) : [],
    )
    .filter((gate) => !isCommand(gate));
}

/** Tests that ran where the run's changes begin, and do not run in these findings. */
function vanished(turn: Turn, run: Run, findings: Finding[], { from, altered }: Proof): Failure | Pending | undefined {
  for (const { gate, evidence } of findings) {
    const { tests } = evidence.trials.at(-1) ?? {};
    if (!tests) continue;
    const names = (): string[] | undefined => turn.state.baseTests.get(gateKey(gate, from, []));
    const listed = names() ? undefined : run("base-tests", [gate], from, { ...ON_BASE, reds: 1, artifacts: [] });
    if (listed?.verdict === "pending") return listed;
    const ids = vanishedTests(
      [...(names() ?? []), ...inSilentFiles(toMend(turn, gate, from), tests)],
      tests,
      altered.length > 0,
    );
    if (ids.length === 0) continue;
    const { reason, detail } = describeVanished(ids);
    return { kind: "gate", message: `in gate "${gate.name}", ${reason}`, detail };
  }
  return undefined;
}

/** Under `--allow-red-base`, the tests that failed there. A file that did not load has no name to look for. */
function toMend({ state }: Turn, gate: ReadyGate, from: Revision): string[] {
  const onBase = gate.scope.waived.includes(gate.name) ? state.evidence.get(gateKey(gate, from, [])) : undefined;
  return alwaysFailing(onBase?.trials ?? []).filter(namesATest);
}

const ON_BASE: Partial<Check> = { clean: false, onBase: true };

/** How the old tests fail on the new code, if they do. A gate that did not pass before says nothing about that. */
function oldTestsOn(
  turn: Turn,
  run: Run,
  gates: ReadyGate[],
  tree: Revision,
  proof: Proof,
): Failure | Pending | undefined {
  const { acceptance } = turn.state.root.scope.workflow.closeout;
  for (const gate of gates.filter(({ name }) => !acceptance.includes(name))) {
    const tried = run("old-tests", [gate], tree);
    if (tried.verdict === "pending") return tried;
    if (tried.verdict === "pass") {
      const gone = vanished(turn, run, tried.findings, { ...proof, altered: [] });
      if (gone) return gone;
      continue;
    }
    const before = run("base-tests", [gate], proof.from, ON_BASE);
    if (before.verdict === "pending") return before;
    if (before.verdict !== "fail") return asOldTests(tried, "with the tests as they were");
  }
  return undefined;
}

/**
 * A new test file can patch the old tests, or the code under them. Only a test that passed before and now fails by name
 * counts, since a coverage threshold or an import of a new fixture fails too when new files are taken away.
 */
function hiddenByNewTests(
  turn: Turn,
  run: Run,
  gates: ReadyGate[],
  tree: Revision,
  { from }: Proof,
): Failure | Pending | undefined {
  for (const gate of gates) {
    const before = new Set(turn.state.baseTests.get(gateKey(gate, from, [])));
    if (before.size === 0) continue;
    const tried = run("old-tests", [gate], tree);
    if (tried.verdict === "pending") return tried;
    const failed = tried.findings.flatMap(({ evidence }) => evidence.trials.at(-1)?.tests?.failed ?? []);
    if (tried.verdict === "fail" && failed.some(({ id }) => before.has(id)))
      return asOldTests(tried, "without the new test files");
  }
  return undefined;
}

/** A file that moved is settled if its old tests pass. A script that grew must also fail on the old code. */
function unsettled(turn: Turn, run: Run, passed: Finding[], proof: Proof): Doubt[] | Pending {
  const { oldTests, oldCode, from, doubts = [] } = proof;
  const open: Doubt[] = [];
  for (const doubt of doubts) {
    const gates = doubt.runBy && !oldCode ? undefined : witnessesOf(turn.state, doubt, passed, proof);
    let settled = gates !== undefined;
    for (const gate of gates ?? []) {
      const old = oldTests ? run("old-tests", [gate], oldTests) : run("base-tests", [gate], from, ON_BASE);
      if (old.verdict === "pending") return old;
      const grown = old.verdict === "pass" && doubt.runBy && oldCode && run("old-code", [gate], oldCode, RED_PROVES);
      if (grown && grown.verdict === "pending") return grown;
      settled &&= old.verdict === "pass" && (!grown || grown.verdict === "fail");
    }
    if (!settled) open.push(doubt);
  }
  return open;
}

function noteDoubts(proved: Proved, doubts: Doubt[]): Proved {
  if (doubts.length === 0) return proved;
  const edits = doubts.map(({ path, reason }) => `${path} (${reason})`);
  proved.lines.push(`The tests may check less than before: ${listSome(edits)}`);
  proved.shown.push(
    "After these edits the tests may check less than before. Read each, and pass the change only if they still check as much, or the goal calls for the edit.",
    edits.map((edit) => `- ${edit}`).join("\n"),
  );
  proved.altered ??= {
    kind: "gate",
    message: `the tests may check less than before, in ${listSome(edits)}. No agent gate reviews that, and the workflow does not name the file in that step's writes`,
  };
  return proved;
}

function asOldTests(judged: Judged, how: string): Failure {
  const failure = failureOf(judged);
  return { ...failure, kind: "gate", message: `${how}, ${failure.message}` };
}

function noteAltered(turn: Turn, proved: Proved, changes: Failure[], files: string[]): void {
  const what = `The change alters what was expected${files.length > 0 ? `, in ${listSome(files)}` : ""}`;
  const messages = changes.map(({ message }) => message).join("; ");
  proved.lines.push(`${what}: ${messages}`);
  proved.shown.push(
    `${what}. Pass it only if the goal calls for that; a test that was loosened or removed to hide a fault fails the change.`,
    ...changes.map((change) => failureReport(turn, change)),
  );
  const authored = [...turn.state.nodes.values()].flatMap(
    (node) => unlessFaulty(() => authoredWrites(turn, node)) ?? [],
  );
  if (files.length > 0 && files.every((path) => namesLiterally(authored, path))) return;
  const message = `the change alters what was expected, and no agent gate reviews that nor does the workflow name ${listSome(files) || "the files"} in a step's writes: ${messages}`;
  proved.altered = { ...(changes[0] as Failure), message };
}
