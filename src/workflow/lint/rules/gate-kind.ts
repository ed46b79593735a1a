import type { Diagnostic } from "../../../model/diagnostic.ts";
import { wasDropped } from "../../definition/schema-faults.ts";
import type { Subject } from "../subject.ts";

export function* gateKind({ unit, place }: Subject): Iterable<Diagnostic> {
  for (const [name, gate] of Object.entries(unit.written.gates ?? {})) {
    if (typeof gate !== "object") continue;
    const at = place.at("gates", name);
    if (gate.run === undefined && gate.role === undefined) {
      if (wasDropped(gate, "run") || wasDropped(gate, "role")) continue;
      yield at.error("gate-kind", `the gate "${name}" checks nothing`, 'give it "run", or "role" and "prompt"');
      continue;
    }
    const [kind, others] =
      gate.role === undefined
        ? ["run", ["prompt", "promptFile"] as const]
        : ["role", ["run", "inconclusive", "report", "locks", "sandbox"] as const];
    for (const key of others.filter((each) => gate[each] !== undefined)) {
      const hint = "a gate is either a command or an agent's review; remove one, or make two gates";
      yield at.key(key).error("gate-kind", `the gate "${name}" has both "${kind}" and "${key}"`, hint);
    }
  }
}
