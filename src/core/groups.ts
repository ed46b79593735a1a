// `landWith`: steps that land or are evicted together.

import { renderText } from "../definition/expression/index.ts";
import type { EventBody } from "../model/events.ts";
import { groupBy } from "../model/group-by.ts";
import type { Template } from "../model/workflow.ts";
import { stepContext } from "./context.ts";
import { unlessFaulty } from "./faults.ts";
import { groupNames, hasFailed, subtree } from "./nodes.ts";
import type { Node } from "./state.ts";
import type { Turn } from "./turn.ts";

export function groupOf(node: Node): string | undefined {
  return node.progress.claim?.landWith;
}

/** A name means nothing outside its use of a workflow, or one that is included twice would wait for itself. */
export function renderGroup(turn: Turn, node: Node, name: Template): string | undefined {
  const text = renderText(name, stepContext(turn, node));
  return text ? [node.scope.node.id, text].filter(Boolean).join("/") : undefined;
}

/** Each group's members, and the steps not yet opened that will give it more. */
export function groupMembers(turn: Turn): Map<string, Set<Node>> {
  const groups = new Map<string, Set<Node>>();
  const join = (name: string | undefined, node: Node): void => {
    if (name) groups.set(name, (groups.get(name) ?? new Set()).add(node));
  };
  for (const node of turn.state.grouped) {
    if (!node.progress.claim) {
      for (const name of groupNames(node.step)) {
        const rendered = unlessFaulty(() => renderGroup(turn, node, name));
        join(rendered, node);
      }
    } else if (node.step.landWith) {
      for (const member of subtree(node)) if (!member.children) join(groupOf(member) ?? groupOf(node), member);
    }
  }
  return groups;
}

export function isComplete(members: Set<Node> | undefined): boolean {
  return [...(members ?? [])].every(({ phase }) => phase.name === "queued" || phase.name === "ended");
}

/** A queued step whose group can no longer land is blocked, with its work kept. */
export function blockBrokenGroup(turn: Turn): EventBody | undefined {
  const { state } = turn;
  if (state.grouped.size === 0 || state.queue.size === 0) return undefined;
  for (const [name, members] of groupMembers(turn)) {
    const failed = [...members].find(hasFailed);
    const node = failed && [...members].find((member) => state.queue.has(member) && groupOf(member) === name);
    if (!failed || !node) continue;
    const message = `it lands only together with "${failed.id}", which did not finish`;
    return { type: "step-ended", step: node.id, status: "blocked", failure: { kind: "dependency", message } };
  }
  return undefined;
}

/** Steps in order, with the members of a group together. */
export function unitsOf(nodes: Iterable<Node>): Node[][] {
  return [...groupBy(nodes, (node) => groupOf(node) ?? node).values()];
}
