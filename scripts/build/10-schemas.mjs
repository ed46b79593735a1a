// Turns each schemas/NAME.schema.json into src/workflow/definition/generated/NAME.js (`validate` and `DEFAULTS`) and NAME.d.ts
// (its types), so that ajv's compiler is never loaded at run time.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const OUT = "src/workflow/definition/generated";
const SUFFIX = ".schema.json";
const names = readdirSync("schemas").filter((name) => name.endsWith(SUFFIX));
const texts = new Map(names.map((name) => [name, readFileSync(`schemas/${name}`, "utf8")]));
const hash = createHash("sha256")
  .update(JSON.stringify([...texts]))
  .update(readFileSync(new URL(import.meta.url)))
  .digest("hex");

if (!existsSync(`${OUT}/hash`) || readFileSync(`${OUT}/hash`, "utf8") !== hash) {
  mkdirSync(OUT, { recursive: true });
  for (const [file, text] of texts) {
    const name = file.slice(0, -SUFFIX.length);
    const defaults = JSON.stringify(defaultsOf(JSON.parse(text)));
    writeFileSync(`${OUT}/${name}.js`, `${await validatorOf(file)}\nexport const DEFAULTS = ${defaults};\n`);
    const declarations = [
      'import type { Validator } from "../schema-faults.ts";',
      await typesOf(JSON.parse(text), name),
      "export declare const validate: Validator<Root>;",
      `export declare const DEFAULTS: ${defaults};`,
    ];
    writeFileSync(`${OUT}/${name}.d.ts`, `${declarations.join("\n")}\n`);
  }
  writeFileSync(`${OUT}/hash`, hash);
}

async function validatorOf(file) {
  const { default: Ajv } = await import("ajv");
  const { default: standalone } = await import("ajv/dist/standalone/index.js");
  const ajv = new Ajv({
    allErrors: true,
    // Messages are written from the schema that a fault points to.
    verbose: true,
    messages: false,
    allowUnionTypes: true,
    strictTypes: false,
    inlineRefs: false,
    ownProperties: true,
    code: { source: true, esm: true },
  });
  for (const [name, text] of texts) ajv.addSchema(JSON.parse(text, withoutProse), name);
  // ajv copies its whole list of errors after each $ref, which takes quadratic time in a file with many faults.
  const code = standalone(ajv, { validate: file }).replaceAll("vErrors.concat(", "append(vErrors, ");
  return `${code}\nfunction append(all, more) { for (const error of more) all.push(error); return all; }`;
}

/** Only a pattern's description is needed at run time, as the hint for a value that does not match. */
function withoutProse(key, value) {
  return key === "description" && typeof value === "string" && !this.pattern ? undefined : value;
}

async function typesOf(schema, name) {
  const { compile } = await import("json-schema-to-typescript");
  // Without this, every described $ref gets a numbered copy of its type, and `x-*` keys hide misspelt property names.
  const plain = (_key, value) => {
    if (typeof value?.$ref === "string") {
      const other = /^([\w-]+)\.schema\.json$/.exec(value.$ref)?.[1];
      return other ? { tsType: `import("./${other}.js").Root` } : { $ref: value.$ref };
    }
    return value?.patternProperties?.["^x-"] ? { ...value, patternProperties: undefined } : value;
  };
  const root = JSON.parse(JSON.stringify({ ...schema, title: "Root", $id: undefined }, plain));
  return compile(root, name, { cwd: "schemas", bannerComment: "", format: false, ignoreMinAndMaxItems: true });
}

/** Each definition's defaults, by its name and then by key. */
function defaultsOf({ definitions = {} }) {
  const entries = Object.entries(definitions).map(([name, { properties = {} }]) => [
    name,
    Object.fromEntries(Object.entries(properties).map(([key, property]) => [key, property.default])),
  ]);
  return Object.fromEntries(entries);
}
