// Follows a step's output through `forEach`, `env` and `with`, so that it cannot reach `sh -c` by a detour.

import { isObject, type Json } from "../../model/json.ts";
import { analyse, type Carrier, type Reference, readsStepOutput } from "../definition/expression/index.ts";
import type { StepUnit } from "../definition/units.ts";
import { enclosing, type Subject } from "./subject.ts";

/** How a reference, read in the context of `unit`, may give text that a step produced, if it may. */
export function taintOf(subject: Subject, unit: StepUnit | undefined, reference: Reference): Carrier | undefined {
  const [context, name] = reference.path;
  const { untrustedInputs, untrustedEnv } = subject.setting;
  if (context === "inputs") return name ? untrustedInputs.get(name) : worst([...untrustedInputs.values()]);
  if (context === "item") {
    const source = enclosing(unit, ({ step }) => step.forEach !== undefined);
    return source && taintIn(subject, source.parent, source.step.forEach);
  }
  if (context !== "env" || !name) return readsStepOutput(reference);
  const setter = enclosing(unit, ({ step }) => step.env && Object.hasOwn(step.env, name));
  if (!setter && untrustedEnv.has(name)) return untrustedEnv.get(name);
  const { references } = analyse((setter?.step.env ?? subject.workflow.env)[name] ?? "");
  // A variable's value reads the variables of the steps around it, never its own step's.
  return worst(
    references.map((inner) =>
      inner.path[0] === "env" ? setter && taintOf(subject, setter.parent, inner) : taintOf(subject, setter, inner),
    ),
  );
}

/** The variables in a command's environment that may hold such text. A gate does not get those of its step. */
export function taintedVariables(
  subject: Subject,
  step: StepUnit | undefined,
  gateEnv?: Record<string, string>,
): Map<string, Carrier> {
  const visible = new Map<string, Carrier | undefined>();
  const add = (variables: Record<string, string> | undefined, unit?: StepUnit): void => {
    for (const [name, value] of Object.entries(variables ?? {})) {
      if (!visible.has(name)) visible.set(name, taintIn(subject, unit, value));
    }
  };
  add(gateEnv, step);
  for (let unit = gateEnv ? undefined : step; unit; unit = unit.parent) add(unit.step.env, unit);
  for (const [name, taint] of subject.setting.untrustedEnv) if (!visible.has(name)) visible.set(name, taint);
  add(subject.workflow.env);
  return onlyTainted([...visible]);
}

/** The inputs that an including step fills with such text. */
export function taintedInputs(subject: Subject, unit: StepUnit, values: Record<string, Json>): Map<string, Carrier> {
  return onlyTainted(Object.entries(values).map(([name, value]) => [name, taintIn(subject, unit, value)]));
}

function taintIn(subject: Subject, unit: StepUnit | undefined, value: Json | undefined): Carrier | undefined {
  if (typeof value === "string") return worst(analyse(value).references.map((each) => taintOf(subject, unit, each)));
  if (!Array.isArray(value) && !isObject(value)) return undefined;
  return worst(Object.values<Json>(value).map((entry) => taintIn(subject, unit, entry)));
}

function worst(taints: (Carrier | undefined)[]): Carrier | undefined {
  return taints.includes("text") ? "text" : taints.find(Boolean);
}

function onlyTainted(entries: [string, Carrier | undefined][]): Map<string, Carrier> {
  return new Map(entries.flatMap(([name, taint]) => (taint ? [[name, taint]] : [])));
}
