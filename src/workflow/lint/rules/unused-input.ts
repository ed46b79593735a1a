import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Subject } from "../subject.ts";

export function* unusedInput({ reads, workflow, place, steps }: Subject): Iterable<Diagnostic> {
  const used = new Set(reads.filter(({ path }) => path[0] === "inputs").map(({ path }) => path[1] ?? null));
  if (used.has(null) || steps.some(({ broken }) => broken)) return;
  for (const name of Object.keys(workflow.inputs)) {
    if (used.has(name)) continue;
    const hint = `read it as \${{ inputs.${name} }}, or remove it`;
    yield place.at("inputs").key(name).warning("unused-input", `the input "${name}" is never used`, hint);
  }
}
