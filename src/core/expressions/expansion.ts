// The rules by which a step's fields expand. A run and `crew plan` both go by them.

import { MAX_STEPS } from "../../model/limits.ts";
import { oneLine } from "../../model/text.ts";
import type { Step, Template } from "../../model/workflow.ts";
import { analyse, type Context, ExpressionError, renderList } from "../../workflow/definition/expression/index.ts";
import { globFault } from "../../workflow/graph/glob.ts";
import type { State } from "../state/state.ts";

/** Whether a `forEach` step's `when` is asked for each item, and not once for the list. */
export function filtersItems({ forEach, when }: Step): boolean {
  if (forEach === undefined || typeof when !== "string") return false;
  return analyse(when, { bare: true }).references.some(({ path }) => path[0] === "item");
}

export function renderGlobs(templates: Template[], context: Context): string[] {
  const globs = renderList(templates, context);
  for (const glob of globs) {
    const fault = globFault(glob);
    if (fault) throw new ExpressionError(`the glob "${oneLine(glob)}" ${fault}`);
  }
  return globs;
}

export function checkRoom(state: State, more: number): void {
  // The root is no step.
  if (state.nodes.size - 1 + more > MAX_STEPS) {
    throw new ExpressionError(`it would take the run past the limit of ${MAX_STEPS.toLocaleString("en")} steps`);
  }
}
