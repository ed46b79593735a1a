import { confirm, password, input as question, select } from "@inquirer/prompts";
import { messageOf } from "../../../model/errors.ts";
import type { Json } from "../../../model/json.ts";
import { oneLine } from "../../../model/text.ts";
import type { Input } from "../../../model/workflow.ts";
import { isSecretInput } from "../../../service/definitions.ts";
import { inputFromText, NO_TESTS } from "../../../workflow/definition/inputs.ts";
import { note } from "../print.ts";
import { put } from "./terminal.ts";

/** Asks at the terminal until the answer fits. */
export async function askForInput(name: string, input: Input): Promise<Json> {
  if (input.detect) note(`${NO_TESTS}.`);
  const message = oneLine(input.description ? `${name} (${input.description})` : name);
  const read = (text: string): Json => inputFromText({ [name]: input }, name, text, "your answer");
  const validate = (text: string): string | true => {
    try {
      read(text);
      return true;
    } catch (error) {
      return messageOf(error);
    }
  };
  if (input.type === "boolean") return put(confirm, { message, default: false });
  if (isSecretInput(name, input)) return read(await put(password, { message, mask: true, validate }));
  if (!input.enum || input.type === "list") return read(await put(question, { message, required: true, validate }));
  const choices = input.enum.map((value) => ({
    value,
    name: oneLine(typeof value === "string" ? value : JSON.stringify(value)),
  }));
  return put(select<Json>, { message, choices });
}
