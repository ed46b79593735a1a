// Hands a closeout that did not pass to the repair role.

import { FAILURE_KINDS } from "../../model/failure.ts";
import { FAILURES } from "../../model/failure-kinds.ts";
import type { StepOptions } from "../../model/workflow.ts";
import { childrenOf } from "../state/nodes.ts";
import type { Node, Scope } from "../state/state.ts";
import type { Decision } from "../state/turn.ts";
import { followUpStep } from "./follow-up.ts";

const TO_PROVE = "Add a test that runs the changed code";

/** Each revision has the rounds anew. */
export function hasRepairLeft(scope: Scope): boolean {
  return repairsOf(scope).length < (scope.workflow.closeout.repair?.rounds ?? 0);
}

export function repair(scope: Scope, reports: string[]): Decision | undefined {
  const task =
    "The team's work is in these files, and it did not pass its final checks. Find the cause and put it right.";
  return repairStep(scope, [task, ...reports].join("\n\n"));
}

/** Asked once: an agent that found no way to test the code will find none in a second round. */
export function addTest(scope: Scope, unread: string[]): Decision | undefined {
  if (repairsOf(scope).some(({ step }) => step.description === TO_PROVE)) return undefined;
  const text = `The team's work is in these files, and its checks pass. But they also pass when these files are replaced with nonsense, so nothing checks the change:\n${unread
    .slice(0, 100)
    .map((path) => `- ${path}`)
    .join(
      "\n",
    )}\n\nAdd a test that the project's checks run, and that would fail if the change were wrong. If that code cannot sensibly be tested, change nothing and say why.`;
  return repairStep(scope, text, { description: TO_PROVE, allowEmpty: true });
}

function repairStep(scope: Scope, text: string, more: Partial<StepOptions> = {}): Decision | undefined {
  if (!hasRepairLeft(scope)) return undefined;
  // Optional, because the closeout is the judge: a repair that fails leaves the goal unmet, not the run failed.
  const step = { ...followUpStep(scope, "repair", text), ...more, optional: true, retry: { on: REPAIR_RETRIES } };
  return { event: { type: "steps-added", parent: scope.node.id, steps: [step], origin: "repair" } };
}

function repairsOf({ node }: Scope): Node[] {
  const children = childrenOf(node);
  return children
    .slice(children.findLastIndex(({ origin }) => origin === "revision") + 1)
    .filter(({ origin }) => origin === "repair");
}

/** A round that changes nothing is spent. Only slips are tried again within it, a stray edit among them. */
const REPAIR_RETRIES = FAILURE_KINDS.filter((kind) => FAILURES[kind].nature === "mishap" || kind === "scope");
