// Every change of phase goes through here, which keeps the state's indexes true.
import { leaveBatchesAhead } from "./ahead.ts";
import { budgetsAround } from "./budgets.ts";
import { joinCrowds } from "./crowds.ts";
import { trackDoubt } from "./doubt.ts";
import type { Contest, Node, Phase, State } from "./state.ts";

export function setPhase(state: State, node: Node, phase: Phase): void {
  const before = node.phase;
  if (before.name === "ready") leaveLane(state, node, before.lane);
  if (before.name === "queued" && phase.name !== "queued") leaveQueue(state, node);
  node.phase = phase;
  if (before.name === "contested") callOff(state, before.contest);
  if (phase.name === "ready") enterLane(state, node, phase.lane);
  if (phase.name === "queued") state.queue.add(node);
  if (["ended", "asking", "taken", "pending", "finishing"].includes(phase.name)) state.holders.delete(node);
  toggle(state.held, node, phase.name === "held");
  toggle(state.asking, node, phase.name === "asking");
  trackDoubt(state, node, before);

  const change = Number(before.name === "ended") - Number(phase.name === "ended");
  if (change !== 0) {
    for (const dependent of node.dependents) {
      dependent.unmet += change;
      refresh(state, dependent);
    }
    if (node.parent) {
      node.parent.unfinished += change;
      refresh(state, node.parent);
    }
  }
  refresh(state, node);
}

/** However a step leaves its contest, the candidates that are still at work have nothing to win. */
function callOff(state: State, { entries }: Contest): void {
  for (const { node } of entries) {
    node.cancelling = node.phase.name !== "ended";
    refresh(state, node);
  }
}

/** Without git, crew cannot see what changed in the folder. A new name for the tree keeps earlier evidence from counting. */
export function assumeFilesChanged(state: State, cause: string): void {
  if (!state.manifest.git) state.head = { commit: "", tree: `after-${cause}` };
}

/** Whatever git was asked for, or has built and no ref holds, has to be asked for again. */
export function forgetGitWork(state: State): void {
  state.gitWork.clear();
  state.follow.stale = true;
  if (state.batch) state.batch.candidate = undefined;
  state.ahead.stacks.clear();
}

export function makeReady(state: State, node: Node, notBefore = 0): void {
  let limit = node.parent;
  while (limit && limitOf(limit) === undefined) limit = limit.parent;
  const role = node.step.kind === "agent" && !node.progress.adopt ? `${node.scope.team?.name} ${node.step.role}` : "";
  const crowd = joinCrowds(state, node);
  const budget = role && budgetsAround(state, node.scope)[0]?.step;
  const lane = `${limit?.id ?? ""}\n${budget}\n${role}${JSON.stringify(crowd)}`;
  setPhase(state, node, { name: "ready", notBefore, lane, ...crowd });
}

/** How many jobs may run below a node. The run's own limit is in its options. */
export function limitOf({ step, parent, scope }: Node): number | undefined {
  if (!parent) return undefined;
  if (step.kind !== "uses") return step.maxConcurrency;
  const { maxConcurrency, team } = step.workflow;
  // The includer has already applied, or overridden, the limit of its own team.
  return tightest(
    step.maxConcurrency,
    maxConcurrency ?? (team?.name === scope.team?.name ? undefined : team?.maxConcurrency),
  );
}

export function tightest(...bounds: (number | undefined)[]): number | undefined {
  const set = bounds.filter((bound) => bound !== undefined);
  return set.length > 0 ? Math.min(...set) : undefined;
}

export function refresh(state: State, node: Node): void {
  const { name } = node.phase;
  const childrenEnded = name === "expanded" && node.unfinished === 0;
  const cancellable = node.cancelling && name !== "ended" && name !== "running" && name !== "expanded";
  // What an early step has come to counts only once it is confirmed.
  const early = node.progress.early !== undefined && name !== "ended";
  const overruled = node.urged === true && (name === "checking" || name === "queued");
  const due =
    cancellable ||
    overruled ||
    (!early && ((name === "pending" && node.unmet === 0) || name === "failed" || name === "finishing"));
  toggle(state.ahead.steps, node, early);
  // A parent is judged on the tip as its last child left it, however far other steps move it meanwhile.
  // It is a new object each time, because the closeout caches its rendered gates by that object.
  if (childrenEnded && !state.checking.has(node)) node.progress.revision = { ...state.head };
  toggle(state.unapprovedPlans, node, name === "expanded" && node.progress.unapproved === true);
  toggle(state.due, node, due);
  toggle(state.checking, node, !due && (name === "checking" || name === "contested" || childrenEnded));
  state.groups.refile(node, state.nodes.get(node.id) !== node);
}

export function compareRank(a: Node, b: Node): number {
  return b.priority - a.priority || b.remaining - a.remaining || a.order - b.order;
}

function enterLane(state: State, node: Node, key: string): void {
  const lane = state.lanes.get(key) ?? [];
  state.lanes.set(key, lane);
  lane.splice(placeIn(lane, node), 0, node);
}

function leaveLane(state: State, node: Node, key: string): void {
  const lane = state.lanes.get(key) ?? [];
  if (lane[0] === node) lane.shift();
  else lane.splice(placeIn(lane, node), 1);
  if (lane.length === 0) state.lanes.delete(key);
}

function placeIn(lane: Node[], node: Node): number {
  let low = 0;
  for (let high = lane.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (compareRank(lane[middle] as Node, node) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

function leaveQueue(state: State, node: Node): void {
  state.queue.delete(node);
  leaveBatch(state, [node]);
  leaveBatchesAhead(state.ahead, node);
}

export function leaveBatch(state: State, nodes: Node[]): void {
  const { batch } = state;
  if (!batch) return;
  const leaving = new Set(nodes);
  if (batch.parts[0]?.some((node) => leaving.has(node))) batch.candidate = undefined;
  batch.parts = batch.parts.map((part) => part.filter((node) => !leaving.has(node))).filter((part) => part.length > 0);
  if (batch.parts.length === 0) state.batch = undefined;
}

export function toggle<T>(set: Set<T>, value: T, present: boolean): void {
  if (present) set.add(value);
  else set.delete(value);
}

/** The tip has the files that the run started from. */
export function isOnBase({ head, root }: State): boolean {
  return head.tree === root.scope.start.tree;
}

/** Nothing is under way: no job, and no work on git. */
export function isIdle({ running, gitWork }: State): boolean {
  return running.size === 0 && gitWork.size === 0;
}

/** The scheduler has nothing more to do: the run has ended, or the merge that was put to it has been judged. */
export function isOver({ merge, ended }: State): boolean {
  return (merge ? merge.outcome : ended) !== undefined;
}

/** A plan waits for approval, or a step for an answer or for its files. */
export function asksPerson(state: State): boolean {
  return state.approval?.status === "pending" || state.asking.size > 0 || takenSteps(state).length > 0;
}

export function takenSteps({ takeovers, nodes }: State): Node[] {
  return [...takeovers.keys()].flatMap((id) => nodes.get(id) ?? []).filter(({ phase }) => phase.name === "taken");
}
