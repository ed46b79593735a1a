// GitHub's OpenAPI description: finds a request's operation, checks both directions, and fills in replies.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import Ajv from "ajv";

// The package's own entry would load every edition of the API.
const home = dirname(createRequire(import.meta.url).resolve("@octokit/openapi"));
const text = readFileSync(join(home, "generated/api.github.com.json"), "utf8");
// ajv refuses `nullable` without a type, and does not let it add null to an enum, as GitHub means it to.
const api = JSON.parse(text, (_, value) =>
  value?.nullable === true && (!value.type || value.enum)
    ? { anyOf: [{ ...value, nullable: undefined }, { type: "null" }] }
    : value,
);
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
const compiled = new Map();

const resolve = (node) =>
  node?.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], api),
      )
    : node;
const jsonSchema = (holder) => resolve(holder)?.content?.["application/json"]?.schema;

ajv.addSchema({ $id: "api", components: { schemas: api.components.schemas } });

function faultsIn(schema, value, what) {
  if (!compiled.has(schema))
    compiled.set(schema, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/'))));
  const validate = compiled.get(schema);
  return validate(value) ? [] : [`${what}: ${ajv.errorsText(validate.errors)}`];
}

/** `route` reads like "GET /repos/{owner}/{repo}". */
export function operation(route) {
  const [method, path] = route.split(" ");
  const found = api.paths[path][method.toLowerCase()];
  const parameters = (found.parameters ?? []).map(resolve);
  const replySchema = (status) => jsonSchema(found.responses[status]);
  return {
    checkRequest(values, body) {
      const faults = Object.entries(values).flatMap(([name, value]) => {
        const schema = resolve(parameters.find((each) => each.name === name)?.schema);
        if (!schema) return [`${route} has no parameter ${name}`];
        return faultsIn(schema, schema.type === "integer" ? Number(value) : value, `${route} ${name}`);
      });
      const schema = resolve(jsonSchema(found.requestBody));
      if (!schema) return body === undefined ? faults : [...faults, `${route} takes no body`];
      const unknown = Object.keys(body ?? {}).filter((key) => !schema.properties[key]);
      return [
        ...faults,
        ...faultsIn(schema, body, `${route} body`),
        ...unknown.map((key) => `${route} has no field ${key}`),
      ];
    },
    checkReply(status, body) {
      if (!found.responses[status]) return [`${route} never answers ${status}`];
      return replySchema(status) ? faultsIn(replySchema(status), body, `${route} reply`) : [];
    },
    complete: (status, body) => (replySchema(status) ? complete(replySchema(status), body) : body),
  };
}

/** Adds the required fields that `value` lacks. */
function complete(reference, value) {
  const schema = resolve(reference);
  if (value === null || (value === undefined && (schema.nullable || schema.anyOf?.[1]?.type === "null"))) return null;
  const branch = (schema.oneOf ?? schema.anyOf ?? schema.allOf)?.[0];
  if (branch) return complete(branch, value);
  if (schema.type === "array") return (value ?? []).map((item) => complete(schema.items, item));
  if (schema.type !== "object") return value ?? schema.enum?.[0] ?? { string: "x", boolean: false }[schema.type] ?? 1;
  const keys = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})]);
  return Object.fromEntries([...keys].map((key) => [key, complete(schema.properties?.[key] ?? {}, value?.[key])]));
}
