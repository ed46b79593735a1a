import { confirm, input as question, select } from "@inquirer/prompts";
import { inputFromText } from "../definition/inputs.ts";
import { messageOf, UserError } from "../model/errors.ts";
import type { Json } from "../model/json.ts";
import { oneLine } from "../model/text.ts";
import type { Input } from "../model/workflow.ts";

/** Asks at the terminal until the answer fits. The question goes to stderr, so that `--json` stays one document. */
export async function askForInput(name: string, input: Input): Promise<Json> {
  const message = oneLine(input.description ? `${name} (${input.description})` : name);
  const terminal = { output: process.stderr };
  const read = (text: string): Json => inputFromText({ [name]: input }, name, text, "your answer");
  const validate = (text: string): string | true => {
    try {
      read(text);
      return true;
    } catch (error) {
      return messageOf(error);
    }
  };
  try {
    if (input.type === "boolean") return await confirm({ message, default: false }, terminal);
    if (!input.enum || input.type === "list")
      return read(await question({ message, required: true, validate }, terminal));
    const choices = input.enum.map((value) => ({
      value,
      name: oneLine(typeof value === "string" ? value : JSON.stringify(value)),
    }));
    return await select({ message, choices }, terminal);
  } catch (error) {
    if (error instanceof Error && error.name === "ExitPromptError")
      throw new UserError("cancelled; nothing ran", undefined, 130);
    throw error;
  }
}
