import type { Diagnostic } from "../../../model/diagnostic.ts";
import { nameHint } from "../../definition/suggest.ts";
import { placeOf, type Subject } from "../subject.ts";

export function* unknownStep(subject: Subject): Iterable<Diagnostic> {
  let ids: Set<string> | undefined;
  for (const read of subject.reads) {
    const [context, id] = read.path;
    if (context !== "steps" || !id || read.field.scope.open || subject.resolve(read.field, id)) continue;
    ids ??= new Set(subject.steps.map(({ step }) => step.id));
    const hint = ids.has(id)
      ? `"${id}" is inside another step; read it through that step's output`
      : nameHint(id, ids, "remove it");
    yield placeOf(read).error("unknown-step", `unknown step "${id}"`, hint);
  }
}
