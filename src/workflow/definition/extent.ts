import type { Diagnostic } from "../../model/diagnostic.ts";
import { MAX_STEPS } from "../../model/limits.ts";
import type { Extent, StepUnit, TeamUnit, WorkflowUnit } from "./units.ts";
import { MAX_EXPANDED_BYTES } from "./yaml-value.ts";

/** Counts by multiplying, so that a workflow too large to expand is refused without expanding it. */
export function extentOf(units: StepUnit[], ownBytes = 0, team?: TeamUnit): Extent {
  const total = { steps: 0, bytes: ownBytes, depth: 0 };
  for (const role of Object.values(team?.team.roles ?? {})) total.bytes += role.instructions.length;
  for (const { step, written, children, included } of units) {
    const inner = included?.extent ?? extentOf(children);
    const each = 1 + inner.steps;
    total.steps += Array.isArray(step.forEach) ? 1 + step.forEach.length * each : each;
    total.bytes += inner.bytes + (step.kind === "agent" && written.promptFile ? step.prompt.length : 0);
    total.depth = Math.max(total.depth, inner.depth + (included ? 1 : 0));
  }
  return total;
}

export function extentFault({ extent, place }: WorkflowUnit): Diagnostic | undefined {
  const at = place.key("steps");
  if (extent.steps > MAX_STEPS) {
    const [count, limit] = [extent.steps, MAX_STEPS].map((number) => number.toLocaleString("en"));
    const message = `the workflow expands to at least ${count} steps, past the limit of ${limit}`;
    return at.error("limit", message, "split it into several runs, or give each step more to do");
  }
  if (extent.bytes <= MAX_EXPANDED_BYTES) return undefined;
  const message = "with its includes and prompt files written out, the workflow is past the limit of 64 MB";
  return at.error("limit", message, "repeat a step with forEach, which keeps one copy of it");
}
