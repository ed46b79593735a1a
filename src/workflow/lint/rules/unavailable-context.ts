import type { Diagnostic } from "../../../model/diagnostic.ts";
import { itemSource, loopOf, placeOf, type Subject } from "../subject.ts";

export function* unavailableContext({ reads }: Subject): Iterable<Diagnostic> {
  for (const read of reads) {
    const [context] = read.path;
    const { scope } = read.field;
    if (scope.open || (context !== "item" && context !== "loop" && context !== "previous")) continue;
    if (context === "item" ? itemSource(scope) : loopOf(scope)) continue;
    if (context === "item" && scope.itself?.step.forEach !== undefined) {
      const message = 'a loop repeats the whole forEach, so its "until" has no "item"';
      yield placeOf(read).error(
        "unavailable-context",
        message,
        'to repeat each item, put the loop on a step under "steps"',
      );
      continue;
    }
    const key = context === "item" ? "forEach" : "loop";
    const message = `"${context}" exists only inside a ${key}${scope.usedBy ? `, and this is ${scope.usedBy}` : ""}`;
    const hint = `add "${key}" to the step; an included workflow gets such values through "with"`;
    yield placeOf(read).error("unavailable-context", message, hint);
  }
}
