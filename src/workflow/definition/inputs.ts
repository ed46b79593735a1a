import { UserError } from "../../model/errors.ts";
import { isObject, isTooDeep, type Json, type JsonObject, NESTED_TOO_DEEP } from "../../model/json.ts";
import { listSome, oneLine } from "../../model/text.ts";
import type { Input } from "../../model/workflow.ts";
import { isSecretInput } from "../../secrets/inputs.ts";
import { asSpelt, itemsOf } from "./fields.ts";
import { parseYaml } from "./read-yaml.ts";
import { nameHint } from "./suggest.ts";

export const NO_TESTS =
  "crew found no tests in this project. Give any command that fails when the project is broken, such as its build or a type check, or that runs the tests which this run is to write (with --allow-red-base)";

/**
 * A value for every declared input: the given one, else its default, else null. Values are never templates.
 * `source` completes "input x from …".
 */
export function bindInputs(declared: Record<string, Input>, given: JsonObject, source: string): JsonObject {
  const values = new Map(
    Object.entries(given).map(([name, value]) => [name, checkInput(declared, name, value, source)]),
  );
  return Object.fromEntries(
    Object.entries(declared).map(([name, input]) => {
      const value = values.get(name) ?? input.default ?? null;
      if (value !== null || !input.required) return [name, value];
      const hint = input.detect ? NO_TESTS : `give it ${EXPECTED[input.type]}`;
      throw new UserError(`the required input "${name}" is missing from ${source}`, hint);
    }),
  );
}

/** A given value as its input's type. Text is accepted for any type, since a command's output is text. */
export function checkInput(declared: Record<string, Input>, name: string, given: Json, source: string): Json {
  const input = declaredInput(declared, name, source);
  if (given === null) return null;
  if (isTooDeep(given)) throw new UserError(`input "${name}" from ${source} is ${NESTED_TOO_DEEP}`, "flatten it");
  const value = convert(input.type, given);
  const unread = value === undefined && typeof given === "string" ? parseYaml("input", given).diagnostics : [];
  const limit = unread.find(({ rule }) => rule === "limit");
  if (limit) throw new UserError(`input "${name}" from ${source}: ${limit.message}`, limit.hint);
  const refuse = (expected: string, found: Json, hint: string): UserError =>
    new UserError(
      `input "${name}" from ${source} must be ${expected}${isSecretInput(name, input) ? "" : `, not ${show(found)}`}`,
      hint,
    );
  if (value === undefined) throw refuse(EXPECTED[input.type], given, EXAMPLES[input.type]);
  if (!input.enum) return value;
  const choices = new Set(input.enum.map((choice) => JSON.stringify(choice)));
  const allowed = (member: Json): boolean => choices.has(JSON.stringify(member));
  // A list's enum names what its items may be.
  const [stray] = allowed(value) ? [] : (Array.isArray(value) ? value : [value]).filter((member) => !allowed(member));
  if (stray === undefined) return value;
  const names = input.enum.map(String);
  throw refuse(
    `one of ${listSome(input.enum.map(show), 20)}`,
    stray,
    nameHint(String(stray), names, "its enum is empty"),
  );
}

/** Like `checkInput`, for text that a person typed or saved, where `a,b` is a list and stray spaces do not count. */
export function inputFromText(declared: Record<string, Input>, name: string, text: string, source: string): Json {
  const input = declaredInput(declared, name, source);
  const trimmed = text.trim();
  if (input.type === "list" && !/^\[|^- |\n/.test(trimmed))
    return checkInput(declared, name, itemsOf(trimmed, ","), source);
  const list = input.type === "list" && trimmed.startsWith("[") && parse(trimmed);
  if (Array.isArray(list)) return checkInput(declared, name, asSpelt([list], 0), source);
  return checkInput(declared, name, input.enum?.includes(trimmed) ? trimmed : text, source);
}

function declaredInput(declared: Record<string, Input>, name: string, source: string): Input {
  const input = Object.hasOwn(declared, name) ? declared[name] : undefined;
  if (input) return input;
  const hint = nameHint(name, Object.keys(declared), "this workflow takes no inputs");
  throw new UserError(`unknown input "${oneLine(name, 80)}" from ${source}`, hint);
}

const EXPECTED: Record<Input["type"], string> = {
  string: "a string",
  number: "a number",
  boolean: "a boolean",
  list: "a list",
  object: "an object",
};

const EXAMPLES: Record<Input["type"], string> = {
  string: "put the value in quotes",
  number: "write it like 3 or 0.5",
  boolean: "write true or false",
  list: 'write it like ["a", "b"]',
  object: 'write it like {"key": "value"}',
};

/** Undefined when the value cannot be read as the type. */
export function convert(type: Input["type"], value: Json): Json | undefined {
  const text = typeof value === "object" ? undefined : String(value).trim();
  switch (type) {
    case "string":
      return text === undefined ? undefined : String(value);
    case "number":
      return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text ?? "") && Number.isFinite(Number(text))
        ? Number(text)
        : undefined;
    case "boolean":
      if (/^(true|yes|on|1)$/i.test(text ?? "")) return true;
      return /^(false|no|off|0)$/i.test(text ?? "") ? false : undefined;
    case "list": {
      if (text !== undefined && typeof value !== "string") return [value];
      if (text !== undefined && !/^(\[|- |---\n)/.test(text)) return itemsOf(text, "\n");
      const list = text === undefined ? value : parse(text);
      return Array.isArray(list) ? list : undefined;
    }
    case "object": {
      const object = typeof value === "string" ? parse(value) : value;
      return isObject(object) ? object : undefined;
    }
  }
}

function parse(text: string): Json | undefined {
  const { value, diagnostics } = parseYaml("input", text);
  return diagnostics.length > 0 ? undefined : value;
}

function show(value: Json): string {
  return oneLine(JSON.stringify(value), 80);
}
