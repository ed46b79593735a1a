import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Subject } from "../subject.ts";

export function* duplicateId({ lists }: Subject): Iterable<Diagnostic> {
  for (const { steps, byId } of lists.values()) {
    for (const unit of steps) {
      const { id } = unit.step;
      if (id === "" || byId.get(id) === unit) continue;
      yield unit.place.at("id").error("duplicate-id", `two steps have the id "${id}"`, "rename one of them");
    }
  }
}
