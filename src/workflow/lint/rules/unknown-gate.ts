import type { Diagnostic } from "../../../model/diagnostic.ts";
import { wasDropped } from "../../definition/schema-faults.ts";
import { nameHint } from "../../definition/suggest.ts";
import type { Subject } from "../subject.ts";

export function* unknownGate({ gateUses, workflow: { gates }, unit }: Subject): Iterable<Diagnostic> {
  const names = Object.keys(gates);
  for (const { name, place } of gateUses) {
    if (Object.hasOwn(gates, name) || wasDropped(unit.written, "gates") || wasDropped(unit.written.gates, name))
      continue;
    yield place.error("unknown-gate", `unknown gate "${name}"`, nameHint(name, names, 'define it under "gates"'));
  }
}
