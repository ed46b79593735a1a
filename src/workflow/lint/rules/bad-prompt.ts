import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Place } from "../../definition/place.ts";
import { wasDropped } from "../../definition/schema-faults.ts";
import type { Subject } from "../subject.ts";

export function* badPrompt({ unit, workflow, place, steps }: Subject): Iterable<Diagnostic> {
  for (const { step, written, place: at, prompt } of steps) {
    if (step.kind === "agent" && prompt) yield* check(`"${step.id}"`, written, step.prompt, at);
  }
  for (const [name, written] of Object.entries(unit.written.gates ?? {})) {
    const gate = workflow.gates[name];
    if (gate?.kind !== "agent" || typeof written !== "object") continue;
    yield* check(`the gate "${name}"`, written, gate.prompt, place.at("gates", name));
  }
}

function* check(
  owner: string,
  written: { prompt?: unknown; promptFile?: unknown },
  text: string,
  place: Place,
): Iterable<Diagnostic> {
  if (written.promptFile !== undefined) {
    if (written.prompt === undefined) return;
    yield place
      .key("promptFile")
      .error("bad-prompt", `${owner} has both "prompt" and "promptFile"`, "keep one of them");
  } else if (!text.trim() && !wasDropped(written, "prompt") && !wasDropped(written, "promptFile")) {
    yield place
      .at("prompt")
      .error("bad-prompt", `${owner} has no prompt`, 'say what to do in "prompt" or "promptFile"');
  }
}
