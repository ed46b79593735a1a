// An expression that cannot be evaluated is the definition's fault, not a bug: it fails its step.

import { UserError } from "../../model/errors.ts";
import type { Failure } from "../../model/failure.ts";
import { ExpressionError } from "../../workflow/definition/expression/index.ts";
import type { Node } from "../state/state.ts";
import type { Decision } from "../state/turn.ts";

/** A fault in `decide` deadletters the node, or if that is the run itself, aborts it. */
export function onBehalfOf(node: Node, decide: () => Decision | undefined): Decision | undefined {
  try {
    return decide();
  } catch (error) {
    if (!isFault(error)) throw error;
    const failure: Failure = { kind: "expression", message: error.message };
    if (!node.parent) return { event: { type: "run-aborted", failure } };
    return { event: { type: "step-ended", step: node.id, status: "deadlettered", failure } };
  }
}

export function unlessFaulty<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (isFault(error)) return undefined;
    throw error;
  }
}

export function isFault(error: unknown): error is Error {
  return error instanceof ExpressionError || error instanceof UserError;
}
