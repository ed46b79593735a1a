import type { Step } from "../../model/workflow.ts";
import { escapeTemplate } from "../../workflow/definition/expression/index.ts";
import type { Scope } from "../state/state.ts";

/** A step that crew adds to put a workflow's result right. `text` is literal. */
export function followUpStep(scope: Scope, name: string, text: string, role = repairRole(scope) ?? ""): Step {
  let number = 1;
  while (scope.node.children?.has(`${name}-${number}`)) number++;
  return { kind: "agent", id: `${name}-${number}`, dependsOn: [], role, prompt: escapeTemplate(text), coalesce: false };
}

export function repairRole({ workflow, team }: Scope): string | undefined {
  return (
    workflow.closeout.repair?.role ?? Object.entries(team?.roles ?? {}).find(([, role]) => role.access === "write")?.[0]
  );
}
