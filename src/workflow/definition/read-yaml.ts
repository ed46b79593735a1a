import { type Document, isScalar, type YAMLError } from "yaml";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { Json } from "../../model/json.ts";
import { locator } from "./locate.ts";
import { parseBounded } from "./parse-bounded.ts";
import { cleanText, Place, Source } from "./place.ts";
import { checkSchema, type Validator } from "./schema-faults.ts";
import { convert, type YamlFault } from "./yaml-value.ts";

export interface YamlFile<T> {
  /** Undefined when the file cannot be read as YAML, or as the right kind of value. */
  value: T | undefined;
  diagnostics: Diagnostic[];
  /** The top of the file, from which later checks point at their own faults. */
  place: Place;
  /** Characters of text once aliases are expanded. */
  size: number;
}

/**
 * Reads a file against a schema from schemas/. Faulty parts are dropped from the value so that checking can go on,
 * which means that a required key may be absent when there are diagnostics.
 */
export function readYaml<T>(file: string, text: string, validator: Validator<T>): YamlFile<T> {
  return validated(parseYaml(file, text), validator);
}

export function validated<T>(parsed: YamlFile<Json>, validator: Validator<T>): YamlFile<T> {
  if (parsed.value === undefined) return { ...parsed, value: undefined };
  const { value, diagnostics } = checkSchema(parsed.value, validator, parsed.place);
  return { ...parsed, value, diagnostics: [...parsed.diagnostics, ...diagnostics] };
}

/** Reads a file with no schema. */
export function parseYaml(file: string, saved: string): YamlFile<Json> {
  const text = cleanText(saved);
  const parsed = parseBounded(text);
  const documents = Array.isArray(parsed) ? parsed : [];
  const faults = Array.isArray(parsed) ? syntaxFaults(documents, text) : [parsed];
  const root = documents.find(hasContent)?.contents;
  const converted = convert(faults.length > 0 ? null : root, text);
  const source = new Source(file, text, locator(root, text, converted.targets));
  return {
    value: faults.length > 0 ? undefined : converted.value,
    diagnostics: [...faults, ...converted.faults].map((fault) =>
      source.diagnose(fault.offset, { ...fault, severity: "error" }),
    ),
    place: new Place(source),
    size: converted.size,
  };
}

function hasContent({ contents }: Document): boolean {
  return contents !== null && !(isScalar(contents) && contents.value === null);
}

function syntaxFaults(documents: Document.Parsed[], text: string): YamlFault[] {
  const errors = documents.flatMap((document) => document.errors).sort((a, b) => a.pos[0] - b.pos[0]);
  // After the first error the parser has lost its way, and the rest would be noise.
  if (errors[0]) return [explain(errors[0], text)];
  const second = documents.filter(hasContent)[1];
  if (!second) return [];
  const [message, hint] = ["the file holds more than one YAML document", "remove this ---, or split the file"];
  return [{ offset: second.range[0], rule: "yaml-syntax", message, hint }];
}

function explain({ code, message, pos: [offset] }: YAMLError, text: string): YamlFault {
  const fault = (said: string, hint: string, rule = "yaml-syntax"): YamlFault => ({
    offset,
    rule,
    message: said,
    hint,
  });
  const end = text.indexOf("\n", offset);
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, end < 0 ? undefined : end);
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line)) return fault("a tab is used to indent", "indent with spaces");
  if (/(^|[\s[{,])[“”„‘]/.test(line)) {
    return fault("smart quotes do not quote in YAML", "use straight quotes", "smart-quotes");
  }
  if (line.includes("\u00a0")) return fault("this line has a non-breaking space", "retype it with plain spaces");
  if (/^```/m.test(text)) return fault("the file holds a Markdown code fence", "remove the ``` lines");
  if (/^(<{7}|={7}|>{7})/m.test(text)) return fault("the file holds merge conflict markers", "resolve the conflict");
  if (code === "BLOCK_AS_IMPLICIT_KEY") {
    return fault('a value holds ": ", or the next line is indented too far', "quote the value, or line the keys up");
  }
  if (code === "UNEXPECTED_TOKEN" && line.includes("${{") && /(:|-|^)\s*[[{]/.test(line)) {
    return fault("inside [ ] or { }, YAML takes the braces of ${{ }} as its own", "put the value in quotes");
  }
  if (code === "BAD_DQ_ESCAPE") return fault(message, "use single quotes, in which a backslash is plain text");
  return fault(message, "check the indentation, brackets and quotes; quote a value that starts with punctuation");
}
