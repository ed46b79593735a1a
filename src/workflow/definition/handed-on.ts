// An input that is handed to a secret input of an included workflow is a secret from the start.
import type { Json } from "../../model/json.ts";
import type { Input, Step, Workflow } from "../../model/workflow.ts";
import { canBeSecret, isSecretInput } from "../../secrets/inputs.ts";
import { type Reference, referencesOf } from "./expression/analyse.ts";
import { isTemplate, parseTemplate } from "./expression/template.ts";
import { mapValues } from "./fields.ts";

/** An included workflow has been through this already, so a value is followed to any depth. */
export function withHandedOnSecrets(workflow: Workflow): Workflow {
  const paths = workflow.steps.flatMap((step) => handedOn(step, []));
  if (paths.length === 0) return workflow;
  const mark = (input: Input, name: string): Input => {
    const isHanded = paths.some(([context, key]) => context === "inputs" && (key ?? name) === name);
    return isHanded && input.secret === undefined && canBeSecret(input) ? { ...input, secret: true } : input;
  };
  return { ...workflow, inputs: mapValues(workflow.inputs, mark) };
}

type Path = Reference["path"];

/** `outer` is what the items of the nearest `forEach` around the step are made of. */
function handedOn(step: Step, outer: Path[]): Path[] {
  if (step.kind !== "steps" && step.kind !== "uses") return [];
  const items = step.forEach === undefined ? outer : sourcesOf(step.forEach, outer);
  if (step.kind === "steps") return step.steps.flatMap((child) => handedOn(child, items));
  return Object.entries(step.workflow.inputs).flatMap(([name, input]) =>
    isSecretInput(name, input) ? sourcesOf(step.with[name], items) : [],
  );
}

function sourcesOf(value: Json | undefined, items: Path[]): Path[] {
  if (value && typeof value === "object") return Object.values<Json>(value).flatMap((each) => sourcesOf(each, items));
  if (typeof value !== "string" || !isTemplate(value)) return [];
  return parseTemplate(value)
    .expressions.flatMap((expression) => referencesOf(expression, { carried: true }))
    .flatMap(({ path }) => (path[0] === "item" ? items : [path]));
}
