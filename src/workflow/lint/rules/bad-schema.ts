import type { Diagnostic } from "../../../model/diagnostic.ts";
import { messageOf } from "../../../model/errors.ts";
import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import type { Place } from "../../definition/place.ts";
import { nameHint } from "../../definition/suggest.ts";
import type { Subject } from "../subject.ts";

export function* badSchema({ steps }: Subject): Iterable<Diagnostic> {
  for (const { step, place } of steps) {
    const { output } = step;
    if (output) yield* check(output, output, place.at("output"));
    if (step.kind === "ask" && output?.type && ![output.type].flat().includes("string")) {
      const hint = 'use "type: string", with "enum" or "pattern"';
      yield place.at("output", "type").error("bad-schema", "no answer can pass: an answer is text", hint);
    }
    const choices = step.kind === "ask" && Array.isArray(output?.enum) ? output.enum : [];
    const stray = choices.findIndex((choice) => typeof choice !== "string");
    if (stray >= 0)
      yield place
        .at("output", "enum", stray)
        .error("bad-schema", "nobody can give this answer: an answer is text", "quote it");
  }
}

function* check(node: Json, root: JsonObject, place: Place): Iterable<Diagnostic> {
  if (typeof node !== "object" || node === null) return;
  if (isObject(node)) {
    const { pattern, $ref, required, properties, additionalProperties, patternProperties } = node;
    const fault = typeof pattern === "string" ? patternFault(pattern) : undefined;
    if (fault) yield place.at("pattern").error("bad-schema", fault, "write a JavaScript regular expression");
    if (typeof $ref === "string" && !resolves($ref, root)) {
      yield place
        .at("$ref")
        .error("bad-schema", `${$ref} is not in this schema`, "refer to a part of it, as #/$defs/name");
    }
    if (Array.isArray(required) && additionalProperties === false && !patternProperties) {
      const names = isObject(properties) ? Object.keys(properties) : [];
      for (const [index, name] of required.entries()) {
        if (typeof name !== "string" || names.includes(name)) continue;
        const message = `no output can pass: "${name}" is required, and is not among the properties`;
        yield place.at("required", index).error("bad-schema", message, nameHint(name, names, "add it to them"));
      }
    }
  }
  for (const [key, child] of Object.entries<Json>(node)) {
    if (!["const", "enum", "default", "examples"].includes(key)) yield* check(child, root, place.at(key));
  }
}

function patternFault(pattern: string): string | undefined {
  try {
    RegExp(pattern, "u");
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function resolves(reference: string, root: JsonObject): boolean {
  const [start, ...path] = reference
    .split("/")
    .map((part) => percentDecoded(part).replaceAll("~1", "/").replaceAll("~0", "~"));
  return start === "#" && path.reduce<unknown>((node, part) => Reflect.get(Object(node), part), root) !== undefined;
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
