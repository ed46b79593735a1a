import type { Diagnostic } from "../../../model/diagnostic.ts";
import { findCycles } from "../../graph/graph.ts";
import type { Subject } from "../subject.ts";

export function* cycle({ lists }: Subject): Iterable<Diagnostic> {
  for (const { steps, byId } of lists.values()) {
    for (const ids of findCycles(steps.map(({ step }) => step))) {
      const [first = "", second = first] = ids;
      const unit = byId.get(first);
      if (!unit) continue;
      const path = ids.length > 20 ? [...ids.slice(0, 20), `(${ids.length - 20} more)`] : ids;
      yield unit.place
        .at("dependsOn", unit.step.dependsOn.indexOf(second))
        .error("cycle", `dependency cycle: ${[...path, first].join(" -> ")}`, "remove one link; loop repeats steps");
    }
  }
}
