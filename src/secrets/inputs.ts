// Inputs that are secrets.
import { inputVariables } from "../model/input-variables.ts";
import type { Json, JsonObject } from "../model/json.ts";
import type { Input } from "../model/workflow.ts";
import { namesSecretValue } from "./credentials.ts";

/** Declared so, or named like a credential. */
export function isSecretInput(name: string, input: Input): boolean {
  return input.secret ?? (canBeSecret(input) && namesSecretValue(name));
}

/** A number, a switch or a choice among listed values cannot be hidden. */
export function canBeSecret({ type, enum: choices }: Input): boolean {
  return type !== "number" && type !== "boolean" && !choices;
}

/** Each text in the secret inputs' values, under the variable that would give the input. A default is public. */
export function inputSecrets(declared: Record<string, Input>, values: JsonObject): [name: string, value: string][] {
  return Object.entries(declared).flatMap(([name, input]) => {
    if (!isSecretInput(name, input)) return [];
    const written = textsIn(input.default);
    const texts = textsIn(values[name]).filter((text) => text.trim() && !written.includes(text));
    const [variable] = inputVariables(name);
    return texts.map((text, at): [string, string] => [
      input.type === "string" ? variable : `${variable}_${at + 1}`,
      text,
    ]);
  });
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values<Json>(value).flatMap(textsIn) : [];
}
