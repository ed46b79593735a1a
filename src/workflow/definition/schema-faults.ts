import type { ErrorObject } from "ajv";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { isObject, type Json } from "../../model/json.ts";
import { oneLine } from "../../model/text.ts";
import type { Place } from "./place.ts";
import { nameHint, suggest } from "./suggest.ts";

/** What the build makes of a file in schemas/. */
export interface Validator<T> {
  (value: unknown): value is T;
  errors?: ErrorObject[] | null;
}

/** What other tools call the same thing. */
const SYNONYMS = new Map(
  Object.entries({
    needs: "dependsOn",
    deps: "dependsOn",
    depends: "dependsOn",
    after: "dependsOn",
    if: "when",
    command: "run",
    cmd: "run",
    script: "run",
    name: "id",
    jobs: "steps",
    tasks: "steps",
    matrix: "forEach",
    retries: "retry",
    environment: "env",
    concurrency: "maxConcurrency",
    "working-directory": "cwd",
    "continue-on-error": "optional",
    "timeout-minutes": "timeout",
  }),
);

const NOUNS: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
};

const dropped = new WeakMap<object, Set<string>>();

/** Whether a key was there and has been reported, so that its absence is no further fault. */
export function wasDropped(parent: object | undefined, key: string): boolean {
  return parent !== undefined && dropped.get(parent)?.has(key) === true;
}

/** Reports what breaks the schema, then takes it out of `value`, so that the remaining checks can trust the types. */
export function checkSchema<T>(
  value: Json,
  validate: Validator<T>,
  top: Place,
): { value: T | undefined; diagnostics: Diagnostic[] } {
  if (validate(value)) return { value, diagnostics: [] };
  const errors = relevant(validate.errors ?? []);
  // A misspelt key is one fault, not also a missing one.
  const misspelt = new Set(errors.map((error) => `${error.instancePath}/${meantKey(error)}`));
  const diagnostics = errors
    .filter(({ keyword, instancePath, params }) => {
      return keyword !== "required" || !misspelt.has(`${instancePath}/${params.missingProperty}`);
    })
    .map((error) => describe(error, top));
  if (errors.some((error) => error.instancePath === "" && error.keyword === "type")) {
    return { value: undefined, diagnostics };
  }
  // Mending a key's name brings its value under the schema, so go round until nothing more can be taken out.
  for (let rest = errors; rest.filter((error) => mend(value, error)).length > 0; ) {
    rest = validate(value) ? [] : relevant(validate.errors ?? []);
  }
  return { value: value as T, diagnostics };
}

/** Of the alternatives in an `anyOf`, keeps the faults of the one whose shape the author chose. */
function relevant(errors: ErrorObject[]): ErrorObject[] {
  const chosen = new Set<string>();
  const isAboutShape = ({ keyword, data }: ErrorObject): boolean =>
    keyword === "type" || (keyword === "enum" && typeof data === "object");
  const real = errors.filter(({ keyword }) => !["anyOf", "oneOf", "if", "propertyNames"].includes(keyword));
  for (const error of real) {
    if (!isAboutShape(error)) chosen.add(error.instancePath);
    for (let path = error.instancePath; path !== ""; chosen.add(path)) path = path.slice(0, path.lastIndexOf("/"));
  }
  return real.filter((error) => {
    if (!isAboutShape(error)) return true;
    return !chosen.has(error.instancePath) && chosen.add(error.instancePath);
  });
}

function pathOf({ instancePath }: ErrorObject): string[] {
  const parts = instancePath.split("/").slice(1);
  return parts.map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function knownKeys({ parentSchema }: ErrorObject): string[] {
  return Object.keys(parentSchema?.properties ?? {}).filter((key) => !key.startsWith("$"));
}

function meantKey(error: ErrorObject): string | undefined {
  if (error.keyword !== "additionalProperties") return undefined;
  const [key, known] = [error.params.additionalProperty, knownKeys(error)];
  return known.find((each) => each === SYNONYMS.get(key)) ?? suggest(key, known);
}

function describe(error: ErrorObject, top: Place): Diagnostic {
  const { keyword, params, parentSchema, data } = error;
  const path = pathOf(error);
  const place = top.at(...path);
  const last = path.at(-1);
  const subject = last === undefined ? "the file" : /^\d+$/.test(last) ? `this entry of "${path.at(-2)}"` : `"${last}"`;
  const invalid = (message: string, hint: string): Diagnostic => place.error("invalid-value", message, hint);

  if (keyword === "additionalProperties") {
    const key: string = params.additionalProperty;
    return place.key(key).error("unknown-key", `unknown key "${oneLine(key, 60)}"`, unknownKeyHint(error));
  }
  if (keyword === "required") {
    return place.error(
      "missing-key",
      `${subject} has no "${params.missingProperty}"`,
      `add ${params.missingProperty}:`,
    );
  }
  if (data === null) return invalid(`${subject} is empty`, last ? "give it a value, or remove it" : "write it first");
  if (parentSchema?.pattern) {
    const hint = parentSchema.description ?? `it must match ${parentSchema.pattern}`;
    if (typeof data !== "object" && keyword === "pattern" && error.propertyName !== undefined) {
      return place
        .key(error.propertyName)
        .error("invalid-value", `${shown(data)} cannot be a name in ${subject}`, hint);
    }
    return invalid(`${subject} cannot be ${shown(data)}`, hint);
  }
  if (keyword === "enum") {
    const allowed = params.allowedValues.filter((each: Json) => typeof each !== "boolean").map(String);
    return invalid(`${subject} cannot be ${shown(data)}`, nameHint(String(data), allowed, "remove it"));
  }
  if (keyword === "type") {
    const types: string[] = [params.type].flat();
    const isText = types.includes("string");
    const nouns = types.flatMap((type) => (isText && /number|boolean/.test(type) ? [] : (NOUNS[type] ?? [])));
    return invalid(`${subject} must be ${nouns.join(" or ")}, not ${shown(data)}`, typeHint(types, data));
  }
  if (keyword === "minItems" && params.limit === 1) return invalid(`${subject} is an empty list`, "add an entry");
  if (params.comparison) {
    return invalid(`${subject} cannot be ${shown(data)}`, `use a number ${params.comparison} ${params.limit}`);
  }
  return invalid(
    `${subject} cannot be ${shown(data)}`,
    `its schema asks for ${keyword}: ${JSON.stringify(error.schema)}`,
  );
}

function unknownKeyHint(error: ErrorObject): string {
  const meant = meantKey(error);
  if (meant) return `did you mean "${meant}"?`;
  const key: string = error.params.additionalProperty;
  if (isObject(error.data) && error.data[key] === null && /[\s:]/.test(key)) {
    return "inside { }, quote a value that holds a comma, and put a space after each colon";
  }
  return `the keys here are ${knownKeys(error).join(", ")}`;
}

function typeHint(types: string[], data: unknown): string {
  if (typeof data === "object" && types.includes("string")) {
    return 'put text in quotes when it starts with [ or {, or holds ": "';
  }
  if (types.includes("array")) return 'start each entry with "- "';
  if (typeof data === "string" && data.includes("${{")) return "this key takes no expression";
  if (types.includes("object")) return "write it as key: value pairs, with a space after each colon";
  if (types.includes("string")) return "put it in quotes";
  return types.includes("boolean") ? "write true or false, without quotes" : "write digits, without quotes or units";
}

function shown(data: unknown): string {
  if (typeof data === "object") return Array.isArray(data) ? "a list" : "a mapping";
  return typeof data === "string" ? `"${oneLine(data, 60)}"` : String(data);
}

/** Renames or removes what `error` is about, and says whether that changed anything. */
function mend(root: Json, error: ErrorObject): boolean {
  if (error.keyword === "required") return false;
  const path = pathOf(error);
  const named: string | undefined = error.params.additionalProperty ?? error.propertyName;
  const key = named ?? path.pop() ?? "";
  const parent = path.reduce<unknown>((value, part) => Reflect.get(Object(value), part), root);
  if (Array.isArray(parent)) {
    // An empty entry keeps the positions of the others.
    const changed = parent[Number(key)] !== null;
    parent[Number(key)] = null;
    return changed;
  }
  if (!isObject(parent) || !Object.hasOwn(parent, key)) return false;
  const meant = meantKey(error);
  if (meant && !Object.hasOwn(parent, meant)) parent[meant] = parent[key] ?? null;
  dropped.set(parent, (dropped.get(parent) ?? new Set<string>()).add(key));
  return delete parent[key];
}
