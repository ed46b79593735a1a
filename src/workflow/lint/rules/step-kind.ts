import type { Diagnostic } from "../../../model/diagnostic.ts";
import { wasDropped } from "../../definition/schema-faults.ts";
import type { Subject } from "../subject.ts";

const KINDS = ["role", "run", "ask", "uses", "steps"] as const;

export function* stepKind({ steps }: Subject): Iterable<Diagnostic> {
  for (const { step, written, place, broken } of steps) {
    const [first, second] = KINDS.filter((kind) => written[kind] !== undefined);
    if (second) {
      const message = `"${step.id}" has both "${first}" and "${second}"`;
      yield place.key(second).error("step-kind", message, "split it into two steps");
    } else if (!first && broken && !KINDS.some((kind) => wasDropped(written, kind))) {
      const hasPrompt = written.prompt !== undefined || written.promptFile !== undefined;
      const hint = hasPrompt ? 'add the "role" that gets the prompt' : `give it one of ${KINDS.join(", ")}`;
      yield place.error("step-kind", `"${step.id}" has nothing to do`, hint);
    }
  }
}
