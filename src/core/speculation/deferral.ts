// A step's gates that the merge queue runs anyway are left to it. Only if they are red there do they judge the step alone.
import type { EventBody } from "../../model/events.ts";
import type { Revision } from "../../model/revision.ts";
import type { Check } from "../gates/check.ts";
import { firstRuns } from "../gates/gates.ts";
import { distinct, isCommand, landingGates, type ReadyGate } from "../gates/ready.ts";
import { latestAttempt, setbacksOf } from "../state/attempts.ts";
import type { Node } from "../state/state.ts";
import type { Turn } from "../state/turn.ts";
import { isGoingWell, speculates } from "./window.ts";

export function deferrable(turn: Turn, node: Node, own: ReadyGate[], revision: Revision): ReadyGate[] {
  const { state } = turn;
  const { work, claim } = node.progress;
  // An agent gate is not paid for until the commands have passed.
  const alone = !work || node.children || claim?.landWith || wasRecalled(node) || !own.every(isCommand);
  // A candidate's gates have run already. If they were red, the step has to hear that before it is queued.
  if (alone || latestAttempt(node)?.candidate || !speculates(state, node)) return [];
  if (!isGoingWell(state) && !isRepair(node)) return [];
  return alsoInQueue(turn, node, own, revision).filter(({ name }) => !state.ahead.editors.has(name));
}

export function queueRunsAll(turn: Turn, node: Node, { gates, revision }: Check): boolean {
  return node.progress.work !== undefined && alsoInQueue(turn, node, gates, revision).length === gates.length;
}

function alsoInQueue(turn: Turn, node: Node, own: ReadyGate[], revision: Revision): ReadyGate[] {
  const landing = landingGates(turn, [node], revision);
  return own.filter((gate) => distinct([...landing, gate]).length === landing.length);
}

/** Their own gates find a culprit sooner than splitting does, count against the right limit, and may mend their files. */
export function recallDeferred(turn: Turn, part: Node[], check: Check): EventBody | undefined {
  const deferred = part.filter(hasDeferred);
  const mendable = part.filter((node) => hasDeferred(node) || check.gates.some((gate) => mayBeMended(node, gate)));
  const runs = mendable.length > 0 ? firstRuns(turn, check) : [];
  const ids = (nodes: Node[]): string[] => nodes.map(({ id }) => id);
  if (deferred.length > 0 && runs.some((run) => run && run.verdict !== "pass")) {
    // Those behind it were tested on top of it, so nothing is known of them either.
    const all = [...turn.state.queue].filter((node) => hasDeferred(node) && (part.includes(node) || !isRepair(node)));
    return { type: "steps-recalled", steps: ids(all), gates: true, suspects: ids(deferred) };
  }
  return runs.some((run) => run?.edits) ? { type: "steps-recalled", steps: ids(mendable), gates: true } : undefined;
}

/** A red in the queue costs one more run to find its culprit, and hides those behind it. A repair is seldom red. */
function isRepair(node: Node): boolean {
  return setbacksOf(node).length > 0;
}

/** If this landing gate edits files, the queued step is called back so that the edits can join its commit. */
export function mayBeMended(node: Node, gate: ReadyGate): boolean {
  return hasDeferred(node) ? node.step.gates?.includes(gate.name) === true : mends(gate, node) && !wasRecalled(node);
}

/**
 * crew makes repairs and revisions, so nobody can give them gates of their own. Only of a baseline gate is it known
 * which files it rewrites whatever the work, such as a fixture.
 */
export function mends({ definition }: ReadyGate, { origin }: Node): boolean {
  return definition.baseline === true && (origin === "repair" || origin === "revision");
}

export function wasRecalled(node: Node): boolean {
  return latestAttempt(node)?.recalledForGates === true;
}

function hasDeferred(node: Node): boolean {
  return node.phase.name === "queued" && node.phase.deferred === true;
}
