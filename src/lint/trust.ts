// Follows a step's output through `forEach`, `env` and `with`, so that it cannot reach `sh -c` by a detour.
import { analyse, type Reference, readsStepOutput } from "../definition/expression/index.ts";
import type { StepUnit } from "../definition/units.ts";
import { isObject, type Json } from "../model/json.ts";
import { enclosing, type Subject } from "./subject.ts";

/** Whether a reference, read in the context of `unit`, may give text that a step produced. */
export function isUntrusted(subject: Subject, unit: StepUnit | undefined, reference: Reference): boolean {
  const [context, name] = reference.path;
  const { untrustedInputs } = subject.setting;
  if (context === "inputs") return name ? untrustedInputs.includes(name) : untrustedInputs.length > 0;
  if (context === "item") {
    const source = enclosing(unit, ({ step }) => step.forEach !== undefined);
    return source !== undefined && holdsUntrusted(subject, source.parent, source.step.forEach);
  }
  if (context !== "env" || !name) return readsStepOutput(reference);
  const setter = enclosing(unit, ({ step }) => step.env && Object.hasOwn(step.env, name));
  const { references } = analyse((setter?.step.env ?? subject.workflow.env)[name] ?? "");
  // A variable's value reads the variables of the steps around it, never its own step's.
  return references.some((inner) =>
    inner.path[0] === "env"
      ? setter && isUntrusted(subject, setter.parent, inner)
      : isUntrusted(subject, setter, inner),
  );
}

export function holdsUntrusted(subject: Subject, unit: StepUnit | undefined, value: Json | undefined): boolean {
  if (typeof value === "string") return analyse(value).references.some((each) => isUntrusted(subject, unit, each));
  if (!Array.isArray(value) && !isObject(value)) return false;
  return Object.values<Json>(value).some((entry) => holdsUntrusted(subject, unit, entry));
}
