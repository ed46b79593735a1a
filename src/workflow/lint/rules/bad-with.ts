import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isTemplate } from "../../definition/expression/index.ts";
import { mapValues } from "../../definition/fields.ts";
import { wasDropped } from "../../definition/schema-faults.ts";
import type { Subject } from "../subject.ts";
import { inputFault } from "./bad-input.ts";

export function* badWith({ steps }: Subject): Iterable<Diagnostic> {
  for (const { step, place, written } of steps) {
    if (step.kind !== "uses" || wasDropped(written, "with")) continue;
    const { inputs } = step.workflow;
    for (const [name, value] of Object.entries(step.with)) {
      const isKnown = Object.hasOwn(inputs, name);
      if (isKnown && typeof value === "string" && isTemplate(value)) continue;
      const unchecked = isKnown && isTemplate(JSON.stringify(value)) ? { enum: undefined } : {};
      const declared = mapValues(inputs, (input) => ({ ...input, ...unchecked }));
      const fault = inputFault(declared, name, value, '"with"');
      if (fault) yield (isKnown ? place.at("with", name) : place.at("with").key(name)).error("bad-with", ...fault);
    }
    for (const [name, input] of Object.entries(inputs)) {
      if (!input.required || input.detect || (step.with[name] ?? input.default) !== undefined) continue;
      const message = `"${step.id}" does not give the required input "${name}"`;
      yield place.at(written.with ? "with" : "uses").error("bad-with", message, `add \`with: { ${name}: ... }\``);
    }
  }
}
