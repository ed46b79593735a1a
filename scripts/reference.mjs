// Writes the docs/reference/*-file.md pages from the schemas. With --check, only compares them.
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const WORDS = {
  Text: "text",
  Texts: "text or list",
  Variables: "text or list",
  Name: "name",
  Duration: "duration",
  Delay: "duration",
};
const OTHERS = {
  Candidates: "[a number or a list of agents](candidates.md)",
  Env: "names to text",
  OutputSchema: "JSON Schema",
  "#": "workflow",
  "team.schema.json": "[team](team-file.md)",
};
const TYPES = { string: "text", integer: "whole number", array: "list", object: "mapping" };

for (const name of ["workflow", "team", "backlog"]) {
  const file = `docs/reference/${name}-file.md`;
  const page = pageOf(name, JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8")));
  if (!process.argv.includes("--check")) writeFileSync(file, page);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== page) {
    console.error(`${file} is out of date: run node scripts/reference.mjs`);
    process.exitCode = 1;
  }
}

function pageOf(name, schema) {
  const sections = Object.entries(schema.definitions).filter(([, each]) => each.properties && each.description);
  const notes = ["Name", "Duration"].flatMap((each) => schema.definitions[each]?.description ?? []);
  const blocks = [
    `<!-- Written by scripts/reference.mjs from schemas/${name}.schema.json. -->`,
    `# ${schema.title} reference`,
    `${schema.description} An unknown key is an error, and keys that start with \`x-\` are free. ${notes.join(" ")}`,
    `For completion in an editor, start the file with \`# yaml-language-server: $schema=PATH\`, where PATH leads to the package's \`schemas/${name}.schema.json\`.`,
    tableOf(schema),
    ...sections.flatMap(([title, each]) => [`## ${title}`, each.description, tableOf(each)]),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function tableOf({ properties, required = [] }) {
  const rows = Object.entries(properties)
    .filter(([key]) => !key.startsWith("$"))
    .map(([key, property]) => {
      const byDefault = property.default === undefined ? "" : code([property.default].flat());
      return `| \`${key}\` | ${typeOf(property)} | ${required.includes(key) ? "required" : byDefault} | ${property.description} |`;
    });
  return ["| Key | Type | Default | Meaning |", "|---|---|---|---|", ...rows].join("\n");
}

function typeOf({ $ref, anyOf, enum: values, type, items, additionalProperties }) {
  if ($ref) {
    const name = $ref.split("/").at(-1);
    return WORDS[name] ?? OTHERS[name] ?? `[${name}](#${name.toLowerCase()})`;
  }
  if (anyOf) return anyOf[1].items?.enum ? `one or a list of ${typeOf(anyOf[0])}` : anyOf.map(typeOf).join(" or ");
  // Beside two words or more, true and false are only other spellings of them.
  const words = values?.filter((value) => typeof value === "string");
  if (values) return code(words.length > 1 ? words : values);
  if (additionalProperties) return `names to ${typeOf(additionalProperties)}`;
  if (type === "array" && items) return `list of ${typeOf(items)}`;
  if (items?.$ref) return WORDS.Texts;
  return [type ?? "any"]
    .flat()
    .map((each) => TYPES[each] ?? each)
    .join(" or ");
}

function code(values) {
  return values.map((value) => `\`${value}\``).join(", ");
}
