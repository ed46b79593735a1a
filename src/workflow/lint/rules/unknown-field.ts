import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isObject, type JsonObject } from "../../../model/json.ts";
import { nameHint } from "../../definition/suggest.ts";
import { shapesAlong } from "../shapes.ts";
import { placeOf, type Subject } from "../subject.ts";

const OPEN_ENDED = ["patternProperties", "additionalProperties", "allOf", "anyOf", "oneOf", "$ref", "if"];

export function* unknownField(subject: Subject): Iterable<Diagnostic> {
  for (const read of subject.reads) {
    for (const [depth, shape] of shapesAlong(subject, read).entries()) {
      const name = read.path[depth + 1];
      const hint = typeof name === "string" && isObject(shape) && whyNot(shape, name);
      if (!hint) continue;
      const owner = read.path.slice(0, depth + 1).map((part) => part ?? "*");
      yield placeOf(read).error("unknown-field", `${owner.join(".")} has no field "${name}"`, hint);
      break;
    }
  }
}

/** A hint, if no value of this shape has the name. */
function whyNot(shape: JsonObject, name: string): string | undefined {
  const { type, properties, required } = shape;
  if (type === "array") return /^\d+$/.test(name) ? undefined : `it is a list; write [0].${name} or .*.${name}`;
  if (type === "string") return "it is text; give the step an `output` schema, or use fromJSON()";
  if (typeof type === "string" && type !== "object") return `it is of the type ${type}`;
  if (!isObject(properties) || Object.hasOwn(properties, name) || OPEN_ENDED.some((key) => shape[key]))
    return undefined;
  if (Array.isArray(required) && required.includes(name)) return undefined;
  return nameHint(name, Object.keys(properties), 'declare it under "outputs", or in the schema');
}
