import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Subject } from "../subject.ts";

export function* unusedGate({ gateUses, workflow, place }: Subject): Iterable<Diagnostic> {
  const used = new Set(gateUses.map(({ name }) => name));
  for (const name of Object.keys(workflow.gates)) {
    if (used.has(name)) continue;
    const hint = "name it in a step's gates, in landing.gates or in closeout.gates";
    yield place
      .at("gates")
      .key(name)
      .warning("unused-gate", `the gate "${name}" is never used, so it never runs`, hint);
  }
}
