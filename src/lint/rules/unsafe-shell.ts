import { type Reference, shellFaults } from "../../definition/expression/index.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { placeOf, type Subject } from "../subject.ts";
import { isUntrusted } from "../trust.ts";

export function* unsafeShell(subject: Subject): Iterable<Diagnostic> {
  for (const field of subject.fields) {
    if (field.kind !== "shell") continue;
    const untrusted = (reference: Reference): boolean => isUntrusted(subject, field.scope.step, reference);
    for (const { message, hint, offset } of shellFaults(field.text, { untrusted })) {
      yield placeOf({ field, offset }).error("unsafe-shell", message, hint);
    }
  }
}
