// Follows a step's output through `forEach`, `env` and `with`, so that it cannot reach `sh -c` by a detour.
import { analyse, type Reference, readsStepOutput } from "../definition/expression/index.ts";
import type { StepUnit } from "../definition/units.ts";
import { isObject, type Json } from "../model/json.ts";
import { enclosing, type Subject } from "./subject.ts";

/** Whether a reference, read in the context of `unit`, may give text that a step produced. */
export function isUntrusted(subject: Subject, unit: StepUnit | undefined, reference: Reference): boolean {
  const [context, name] = reference.path;
  const { untrustedInputs, untrustedEnv } = subject.setting;
  if (context === "inputs") return name ? untrustedInputs.includes(name) : untrustedInputs.length > 0;
  if (context === "item") {
    const source = enclosing(unit, ({ step }) => step.forEach !== undefined);
    return source !== undefined && holdsUntrusted(subject, source.parent, source.step.forEach);
  }
  if (context !== "env" || !name) return readsStepOutput(reference);
  const setter = enclosing(unit, ({ step }) => step.env && Object.hasOwn(step.env, name));
  if (!setter && untrustedEnv.includes(name)) return true;
  const { references } = analyse((setter?.step.env ?? subject.workflow.env)[name] ?? "");
  // A variable's value reads the variables of the steps around it, never its own step's.
  return references.some((inner) =>
    inner.path[0] === "env"
      ? setter && isUntrusted(subject, setter.parent, inner)
      : isUntrusted(subject, setter, inner),
  );
}

/** The variables in a command's environment that may hold such text. A gate does not get those of its step. */
export function taintedVariables(
  subject: Subject,
  step: StepUnit | undefined,
  gateEnv?: Record<string, string>,
): string[] {
  const visible = new Map<string, boolean>();
  const add = (variables: Record<string, string> | undefined, unit?: StepUnit): void => {
    for (const [name, value] of Object.entries(variables ?? {})) {
      if (!visible.has(name)) visible.set(name, holdsUntrusted(subject, unit, value));
    }
  };
  add(gateEnv, step);
  for (let unit = gateEnv ? undefined : step; unit; unit = unit.parent) add(unit.step.env, unit);
  for (const name of subject.setting.untrustedEnv) if (!visible.has(name)) visible.set(name, true);
  add(subject.workflow.env);
  return [...visible].flatMap(([name, tainted]) => (tainted ? name : []));
}

export function holdsUntrusted(subject: Subject, unit: StepUnit | undefined, value: Json | undefined): boolean {
  if (typeof value === "string") return analyse(value).references.some((each) => isUntrusted(subject, unit, each));
  if (!Array.isArray(value) && !isObject(value)) return false;
  return Object.values<Json>(value).some((entry) => holdsUntrusted(subject, unit, entry));
}
