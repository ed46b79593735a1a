import type { Diagnostic } from "../../../model/diagnostic.ts";
import { wasDropped } from "../../definition/schema-faults.ts";
import { nameHint } from "../../definition/suggest.ts";
import { placeOf, type Subject } from "../subject.ts";

export function* unknownInput({ reads, workflow: { inputs }, unit: { written } }: Subject): Iterable<Diagnostic> {
  const names = Object.keys(inputs);
  for (const read of reads) {
    const [context, name] = read.path;
    if (context !== "inputs" || !name || Object.hasOwn(inputs, name) || read.field.scope.shared) continue;
    if (wasDropped(written, "inputs") || wasDropped(written.inputs, name)) continue;
    const hint = nameHint(name, names, 'declare it under "inputs"');
    yield placeOf(read).error("unknown-input", `unknown input "${name}"`, hint);
  }
}
