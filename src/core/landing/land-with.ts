// `landWith`: steps that land or are evicted together.

import type { EventBody } from "../../model/events.ts";
import { groupBy } from "../../model/group-by.ts";
import type { Template } from "../../model/workflow.ts";
import { renderText } from "../../workflow/definition/expression/index.ts";
import { stepContext } from "../expressions/context.ts";
import { unlessFaulty } from "../expressions/faults.ts";
import { groupNames, qualified } from "../state/group-index.ts";
import type { Node } from "../state/state.ts";
import type { Turn } from "../state/turn.ts";

function groupOf(node: Node): string | undefined {
  return node.progress.claim?.landWith;
}

export function renderGroup(turn: Turn, node: Node, name: Template): string | undefined {
  const text = renderText(name, stepContext(turn, node));
  return text ? qualified(node.scope.node, text) : undefined;
}

/** What may land now: each queued step of no group, and each group that waits for no more members. */
export function landableUnits(turn: Turn): Node[][] {
  const { landable, unnamed } = turn.state.groups;
  let awaited: Map<string, Node[]> | undefined;
  return [...landable].flatMap((unit) => {
    if ("phase" in unit) return [[unit]];
    awaited ??= byRenderedName(turn, unnamed.underWay);
    return awaited.has(unit.name) ? [] : [[...unit.queued]];
  });
}

/** A queued step whose group can no longer land is blocked, with its work kept. */
export function blockBrokenGroup(turn: Turn): EventBody | undefined {
  const { groups, queue } = turn.state;
  if (queue.size === 0) return undefined;
  const broken = [
    ...Array.from(groups.broken, ({ name, failed }) => [name, failed] as const),
    ...byRenderedName(turn, groups.unnamed.failed),
  ];
  for (const [name, [failed]] of broken) {
    const [node] = groups.named.get(name)?.queued ?? [];
    if (!failed || !node) continue;
    const message = `it lands only together with "${failed.id}", which did not finish`;
    return { type: "step-ended", step: node.id, status: "blocked", failure: { kind: "dependency", message } };
  }
  return undefined;
}

/** For each group, the members that did not finish. */
export function failedMembers(turn: Turn): Node[][] {
  const { named, unnamed } = turn.state.groups;
  const late = byRenderedName(turn, unnamed.failed);
  const names = new Set([...named.keys(), ...late.keys()]);
  return Array.from(names, (name) => [...(named.get(name)?.failed ?? []), ...(late.get(name) ?? [])]);
}

function byRenderedName(turn: Turn, unopened: Set<Node>): Map<string, Node[]> {
  const groups = new Map<string, Node[]>();
  for (const node of unopened) {
    for (const template of groupNames(node.step)) {
      const name = unlessFaulty(() => renderGroup(turn, node, template));
      if (name && !groups.get(name)?.push(node)) groups.set(name, [node]);
    }
  }
  return groups;
}

/** Steps in order, with the members of a group together. */
export function unitsOf(nodes: Iterable<Node>): Node[][] {
  return [...groupBy(nodes, (node) => groupOf(node) ?? node).values()];
}
