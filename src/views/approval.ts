import { shownHash } from "../core/approval/trail.ts";
import { tasksOf } from "../core/reduce/steps.ts";
import { approvalScope } from "../core/state/inherited.ts";
import { subtree } from "../core/state/nodes.ts";
import type { Node, State } from "../core/state/state.ts";
import type { PlannedTask, Step } from "../model/workflow.ts";

export interface ApprovalView {
  /** `none` until something has had to wait for a person. */
  status: "none" | "pending" | "approved" | "rejected";
  hash: string | null;
  /** What is to be approved: planners' tasks, and the declared steps that wait with them. */
  plans?: { step: string; summary: string; tasks: PlannedTask[] }[];
  steps?: DeclaredStep[];
}

export interface DeclaredStep {
  id: string;
  role?: string;
  /** Its command, prompt or question as the workflow has it, or the workflow that it includes. */
  does: string;
  writes?: string[];
  dependsOn: string[];
}

/** @internal */
export function approvalView(state: State): ApprovalView {
  const { approval, rejected } = state;
  const hash = shownHash(state) ?? null;
  if (approval?.status !== "pending")
    return { status: rejected && !approval ? "rejected" : (approval?.status ?? "none"), hash };
  const nodes = approval.subjects.flatMap(({ kind, step }) => {
    const node = state.nodes.get(step);
    return node ? [{ kind, node }] : [];
  });
  const plans = nodes.flatMap(({ kind, node }) =>
    kind === "plan" ? [{ step: node.id, summary: node.progress.result?.summary ?? "", tasks: tasksOf(node) }] : [],
  );
  const covered = nodes.flatMap(({ kind, node }) => {
    const scope = approvalScope(node);
    return kind !== "plan" ? [node] : scope && !scope.approved ? [scope.node] : [];
  });
  const waiting = [...new Set([...new Set(covered)].flatMap((node) => subtree(node)))].filter(
    ({ origin, phase, children }) =>
      origin !== "planned" && !children && (phase.name === "pending" || phase.name === "held"),
  );
  return { status: rejected ? "rejected" : "pending", hash, plans, steps: waiting.map(declaredStep) };
}

/** @internal */
export function declaredStep({ id, step: own, dependencies }: Node): DeclaredStep {
  const step = own.kind === "each" ? own.each : own;
  return {
    id,
    role: step.kind === "agent" ? step.role : undefined,
    does: describe(step),
    writes: step.writes,
    dependsOn: dependencies.map((dependency) => dependency.id),
  };
}

function describe(step: Step): string {
  if (step.kind === "run") return step.run;
  if (step.kind === "agent") return step.prompt;
  if (step.kind === "ask") return step.ask;
  const children = step.kind === "uses" ? step.workflow.steps : step.steps;
  return children.map((child) => `${child.id}: ${describe(child)}`).join("\n");
}
