import type { Diagnostic } from "../../../model/diagnostic.ts";
import { type Carrier, type Reference, shellFaults } from "../../definition/expression/index.ts";
import { placeOf, type Subject } from "../subject.ts";
import { taintedVariables, taintOf } from "../trust.ts";

export function* unsafeShell(subject: Subject): Iterable<Diagnostic> {
  for (const field of subject.fields) {
    if (field.kind !== "shell") continue;
    const untrusted = (reference: Reference): Carrier | undefined => taintOf(subject, field.scope.step, reference);
    const tainted = taintedVariables(subject, field.scope.step, field.env);
    for (const { message, hint, offset } of shellFaults(field.text, { untrusted, tainted })) {
      yield placeOf({ field, offset }).error("unsafe-shell", message, hint);
    }
  }
}
