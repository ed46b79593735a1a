import { childrenOf } from "../../core/state/nodes.ts";
import type { State } from "../../core/state/state.ts";
import type { Step } from "../../model/workflow.ts";

/** A run's top-level steps as a workflow would declare them, which added steps are linted against. */
export function topSteps({ root }: State): Step[] {
  return childrenOf(root).map(({ step }) =>
    step.kind === "each" ? { ...step.each, id: step.id, dependsOn: step.dependsOn, forEach: step.items } : step,
  );
}
