import type { JsonObject } from "../model/json.ts";
import type { Overlap, OverlapPolicy, Workflow } from "../model/workflow.ts";
import { groupSize, takeGroup } from "../plan/coalesce.ts";
import { concurrencyOf } from "../plan/concurrency.ts";
import { criticalPath, type GraphStep, reachability, waves } from "../plan/graph.ts";
import { overlapPolicy, overlappingPairs } from "../plan/overlap.ts";
import { type Expanded, expandSteps, type PlanStep } from "./plan-steps.ts";

/** What `crew plan --json` prints. Waves, the path, overlaps and groups name only steps that do work themselves. */
export interface PlanView {
  workflow: string;
  concurrency: number;
  steps: PlanStep[];
  waves: string[][];
  criticalPath: string[];
  /** Pairs that share a path and that `dependsOn` does not order. */
  overlaps: { steps: [string, string]; policy: OverlapPolicy }[];
  /** False when there were too many to list. */
  overlapsComplete: boolean;
  /** Steps that would share an agent process if each wave became ready at once. */
  groups: string[][];
}

const MAX_OVERLAPS = 1000;

/** `inputs` has a value or null for every input. Throws a UserError if what they expand to could not run. */
export function planView(workflow: Workflow, inputs: JsonObject, options: { concurrency?: number } = {}): PlanView {
  const concurrency = concurrencyOf(workflow, options.concurrency);
  const expanded = expandSteps(workflow, inputs);
  const working = new Map(expanded.filter(works).map((entry) => [entry.step.id, entry]));
  const graph = expanded.flatMap(verticesOf);
  const weight = ({ id }: GraphStep): 0 | 1 => (working.has(id) ? 1 : 0);
  const byWave = waves(graph, weight);
  return {
    workflow: workflow.name,
    concurrency,
    steps: expanded.map(({ step }) => step),
    waves: byWave,
    criticalPath: criticalPath(graph, weight).filter((id) => working.has(id)),
    ...findOverlaps(
      [...working.values()].map(({ step }) => step),
      graph,
      workflow.overlap,
    ),
    groups: byWave.flatMap((wave) =>
      findGroups(
        wave.flatMap((id) => working.get(id) ?? []),
        concurrency,
      ),
    ),
  };
}

function works({ step, children }: Expanded): boolean {
  const isEmptyParent = ["forEach", "steps", "uses"].includes(step.kind) && !step.atRunTime.includes("forEach");
  return children.length === 0 && !step.skipped && !isEmptyParent;
}

/** A parent is two vertices, its start and its end, so that two wide parents in a row need no edge for every pair. */
function verticesOf({ step, children }: Expanded): GraphStep[] {
  const startOf = (id: string): string => `\0${id}`;
  const dependsOn = step.parent === null ? step.dependsOn : [...step.dependsOn, startOf(step.parent)];
  if (children.length === 0) return [{ id: step.id, dependsOn }];
  return [
    { id: startOf(step.id), dependsOn },
    { id: step.id, dependsOn: children },
  ];
}

function findOverlaps(
  steps: PlanStep[],
  graph: GraphStep[],
  rules: Overlap,
): Pick<PlanView, "overlaps" | "overlapsComplete"> {
  const overlaps: PlanView["overlaps"] = [];
  const dependsOn = reachability(graph);
  const pairs = overlappingPairs(steps, 200_000 + 20 * steps.length);
  let next = pairs.next();
  for (; !next.done; next = pairs.next()) {
    const [a, b] = next.value;
    if (dependsOn(b.id, a.id) || dependsOn(a.id, b.id)) continue;
    if (overlaps.length === MAX_OVERLAPS) break;
    overlaps.push({ steps: [a.id, b.id], policy: overlapPolicy(a.writes, b.writes, rules) ?? rules.default });
  }
  return { overlaps, overlapsComplete: next.value === true };
}

interface Member {
  id: string;
  writes: string[];
  bytes: number;
}

function findGroups(wave: Expanded[], concurrency: number): string[][] {
  const kinds = new Map<string, { slots: number; maxTasks: number; maxBytes: number; members: Member[] }>();
  for (const { step, sharing } of wave) {
    if (!sharing) continue;
    const kind = kinds.get(sharing.key) ?? { ...sharing, slots: Math.min(concurrency, sharing.slots), members: [] };
    kind.members.push({ id: step.id, writes: step.writes, bytes: sharing.bytes });
    kinds.set(sharing.key, kind);
  }
  const groups: string[][] = [];
  for (const { slots, maxTasks, maxBytes, members } of kinds.values()) {
    // A stack with the first step on top: a group comes from near the top, so removing it is cheap.
    const waiting = members.reverse();
    for (let started = 0; waiting.length > 0; started++) {
      const size = groupSize(waiting.length, slots - (started % slots), maxTasks);
      const group = takeGroup(fromTop(waiting), size, maxBytes);
      for (const member of group) waiting.splice(waiting.lastIndexOf(member), 1);
      if (group.length > 1) groups.push(group.map(({ id }) => id));
    }
  }
  return groups;
}

function* fromTop<T>(stack: T[]): Generator<T> {
  for (let at = stack.length - 1; at >= 0; at--) yield stack[at] as T;
}
