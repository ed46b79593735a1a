import { isObject, isTooDeep, type Json, NESTED_TOO_DEEP } from "../../../model/json.ts";
import { type Context, ExpressionError } from "./context.ts";
import { holds, resultOf, textOf } from "./evaluator.ts";
import { isTemplate, parseCondition, parseTemplate, withoutFaults } from "./template.ts";

/** A template that is only an expression keeps the value's type; any other gives text. */
export function evaluate(template: string, context: Context): Json {
  if (!isTemplate(template)) return template;
  const { texts, expressions } = withoutFaults(parseTemplate(template));
  const values = expressions.map((expression) => resultOf(expression, context, false));
  const [only] = values;
  // A YAML block scalar ends in a line break, which should not turn a list into text.
  const alone =
    values.length === 1 && texts[0] === "" && (!texts[1] || (texts[1] === "\n" && typeof only !== "string"));
  if (alone) return only ?? null;
  return texts.map((text, index) => text + textOf(values[index] ?? null)).join("");
}

/** Null is empty; lists and objects are JSON. */
export function renderText(template: string, context: Context): string {
  if (!isTemplate(template)) return template;
  const { texts, expressions } = withoutFaults(parseTemplate(template));
  const values = expressions.map((expression) => textOf(resultOf(expression, context, false)));
  return texts.map((text, index) => text + (values[index] ?? "")).join("");
}

/** Evaluates every string inside a value. Keys stay as they are. */
export function renderValue(value: Json, context: Context): Json {
  const rendered = fill(value, context);
  // A loop that puts its previous output inside a new one nests deeper with each round.
  if (isTooDeep(rendered)) throw new ExpressionError(`the value comes out ${NESTED_TOO_DEEP}; flatten it`);
  return rendered;
}

function fill(value: Json, context: Context): Json {
  if (typeof value === "string") return evaluate(value, context);
  if (Array.isArray(value)) return value.map((entry) => fill(entry, context));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, fill(entry, context)]));
}

/** An entry that gives a list is flattened, and null is dropped. */
export function renderList(templates: string[], context: Context): string[] {
  const entriesOf = (value: Json): string[] => {
    if (Array.isArray(value)) return value.flatMap(entriesOf);
    return value === null ? [] : [textOf(value)];
  };
  return templates.flatMap((template) => entriesOf(evaluate(template, context)));
}

export function condition(expression: string | boolean, context: Context): boolean {
  if (typeof expression === "boolean") return expression;
  return withoutFaults(parseCondition(expression)).expressions.every((only) => holds(only, context));
}
