import type { Diagnostic } from "../../../model/diagnostic.ts";
import { writesOf } from "../footprint.ts";
import type { Subject } from "../subject.ts";

export function* optionalLoop({ steps, team, setting }: Subject): Iterable<Diagnostic> {
  if (setting.root.workspace.isolation === "none") return;
  for (const unit of steps) {
    if (!unit.step.loop || !unit.step.optional || writesOf(unit, team).length === 0) continue;
    const message = `"${unit.step.id}" is a loop that writes, so it cannot be optional`;
    const hint = "each round lands, and a failed loop would leave its half-done work in a green run";
    yield unit.place.key("optional").error("optional-loop", message, `remove "optional": ${hint}`);
  }
}
