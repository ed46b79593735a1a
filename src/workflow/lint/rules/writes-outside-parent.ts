import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isTemplate } from "../../definition/expression/index.ts";
import { globFault, globsWithin } from "../../graph/glob.ts";
import { enclosing, type Subject } from "../subject.ts";

export function* writesOutsideParent({ steps }: Subject): Iterable<Diagnostic> {
  for (const { step, place, parent } of steps) {
    const outer = step.writes && enclosing(parent, (unit) => unit.step.writes)?.step;
    if (!outer?.writes || outer.writes.some(isTemplate)) continue;
    for (const [index, glob] of step.writes?.entries() ?? []) {
      if (isTemplate(glob) || globFault(glob) || globsWithin([glob], outer.writes)) continue;
      const message = `"${glob}" is outside what the enclosing step "${outer.id}" may write`;
      yield place.at("writes", index).error("writes-outside-parent", message, `add it to the writes of "${outer.id}"`);
    }
  }
}
