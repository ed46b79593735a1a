import type { Diagnostic } from "../../../model/diagnostic.ts";
import { UserError } from "../../../model/errors.ts";
import { canBeSecret } from "../../../secrets/inputs.ts";
import { checkInput } from "../../definition/inputs.ts";
import type { Subject } from "../subject.ts";

export function* badInput({ workflow: { inputs }, unit, place }: Subject): Iterable<Diagnostic> {
  for (const [name, input] of Object.entries(inputs)) {
    const at = place.at("inputs", name);
    const fault = inputFault(inputs, name, input.default ?? null, "its default");
    if (fault) yield at.at("default").error("bad-input", ...fault);
    if (unit.written.inputs?.[name]?.secret && (!canBeSecret(input) || input.default !== undefined)) {
      const hint = "give it type: string, and neither a default nor an enum, which anyone can read here";
      yield at.at("secret").error("bad-input", `input "${name}" cannot be kept secret`, hint);
    }
    if (input.detect && (input.type !== "string" || input.enum || input.secret)) {
      const hint = "give it type: string, and neither an enum nor secret";
      yield at.at("detect").error("bad-input", `input "${name}" cannot hold a detected command`, hint);
    }
    if (input.type === "list") continue;
    for (const [index, choice] of input.enum?.entries() ?? []) {
      const stray = inputFault({ [name]: { ...input, enum: undefined } }, name, choice, "its enum");
      if (stray) yield at.at("enum", index).error("bad-input", ...stray);
    }
  }
}

/** What a run would say of this value. */
export function inputFault(...given: Parameters<typeof checkInput>): [message: string, hint: string] | undefined {
  try {
    checkInput(...given);
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return [error.message, error.hint ?? "change the value"];
    throw error;
  }
}
