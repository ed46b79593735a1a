import { memoize } from "../../model/memoize.ts";
import { isTemplate } from "../../workflow/definition/expression/index.ts";
import { declaredChildren, hasFailed } from "./nodes.ts";
import { toggle } from "./phase.ts";
import type { Group, Groups, Node, NodeStep } from "./state.ts";

/** Where each `landWith` group stands, kept up one step at a time so that no decision has to count a group. */
export class GroupIndex implements Groups {
  readonly landable = new Set<Node | Group>();
  readonly broken = new Set<Group>();
  readonly unnamed: Group = newGroup("");
  readonly named = new Map<string, Group>();
  private readonly filed = new Map<Node, Group[]>();

  refile(node: Node, removed: boolean): void {
    const { phase, progress } = node;
    toggle(this.landable, node, phase.name === "queued" && !progress.claim?.landWith);
    const groups = removed ? [] : this.groupsOf(node);
    for (const group of [...groups, ...(this.filed.get(node) ?? [])]) {
      const { underWay, queued, failed } = group;
      const member = groups.includes(group);
      toggle(underWay, node, member && phase.name !== "queued" && phase.name !== "ended");
      toggle(queued, node, member && phase.name === "queued");
      toggle(failed, node, member && hasFailed(node));
      toggle(this.landable, group, queued.size > 0 && underWay.size === 0);
      toggle(this.broken, group, queued.size > 0 && failed.size > 0);
    }
    if (groups.length > 0) this.filed.set(node, groups);
    else this.filed.delete(node);
  }

  private groupsOf({ progress: { claim }, children, parent, step, scope }: Node): Group[] {
    if (claim) return claim.landWith && !children ? [this.group(claim.landWith)] : [];
    const inherited = parent?.progress.claim?.landWith;
    const own = groupNames(step).map((name) =>
      isTemplate(name) ? this.unnamed : this.group(qualified(scope.node, name)),
    );
    return inherited ? [this.group(inherited), ...own] : own;
  }

  private group(name: string): Group {
    const group = this.named.get(name) ?? newGroup(name);
    this.named.set(name, group);
    return group;
  }
}

/** A name means nothing outside its use of a workflow, or one that is included twice would wait for itself. */
export function qualified(includer: Node, name: string): string {
  return includer.id ? `${includer.id}/${name}` : name;
}

/** The `landWith` names, as written, in a step and below it. An included workflow's are its own. */
export const groupNames: (step: NodeStep) => string[] = memoize((step) => {
  const below = step.kind === "uses" ? [] : declaredChildren(step).flatMap(groupNames);
  return [...new Set([...(step.landWith ? [step.landWith] : []), ...below])];
});

function newGroup(name: string): Group {
  return { name, underWay: new Set(), queued: new Set(), failed: new Set() };
}
