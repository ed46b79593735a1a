import type { Diagnostic } from "../../../model/diagnostic.ts";
import { placeOf, type Subject } from "../subject.ts";

export function* missingDependency(subject: Subject): Iterable<Diagnostic> {
  for (const read of subject.reads) {
    const [context, id] = read.path;
    const { step: reader, usedBy, open } = read.field.scope;
    const found = context === "steps" && id && !open ? subject.resolve(read.field, id) : undefined;
    if (!found || found.readable) continue;
    const fault = (message: string, hint: string): Diagnostic =>
      placeOf(read).error("missing-dependency", message, hint);
    if (!reader || !found.through) {
      const message = `${usedBy ?? "this"} cannot read "${id}", which may not have run yet`;
      yield fault(message, "only later steps, their gates, closeout gates and outputs can read a step");
    } else if (found.through === found.target) {
      const message = `${usedBy ?? `"${reader.step.id}"`} reads "${id}", which has not finished by then`;
      yield fault(message, "inside a loop, `previous` is the round before");
    } else {
      const message = `${usedBy ?? `"${reader.step.id}"`} reads "${id}" without depending on it`;
      yield fault(message, `add "${id}" to the dependsOn of "${found.through.step.id}"`);
    }
  }
}
