// The library's own conversion drops how a scalar was spelt, and takes quadratic time over keys and aliases.
import { type Alias, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from "yaml";
import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { MAX_NESTING } from "../../model/limits.ts";
import { oneLine } from "../../model/text.ts";

export interface YamlFault {
  offset: number;
  rule: string;
  message: string;
  hint: string;
}

export interface Converted {
  /** Undefined when the document cannot be made sense of. */
  value: Json | undefined;
  faults: YamlFault[];
  targets: Map<Alias, Node>;
  /** Characters of text once aliases are expanded. */
  size: number;
}

const MAX_ALIASED_VALUES = 2_000_000;
export const TOO_DEEP = { message: `nesting is past the limit of ${MAX_NESTING} levels`, hint: "flatten it" };
/** What aliases, includes and shared prompt files may grow a definition to. A run stores it written out. */
export const MAX_EXPANDED_BYTES: number = 64 * 1024 * 1024;

const PROSE = new Set(["prompt", "description", "instructions", "goal", "ask", "message", "title"]);
const spellings = new WeakMap<object, Map<string, string>>();

/** A scalar as its author typed it: `1.10`, `007` and `True` stay as they are. */
export function spelling(parent: object, key: string | number): string {
  return spellings.get(parent)?.get(String(key)) ?? String(Reflect.get(parent, key));
}

export function keyOf(key: unknown): string {
  return isScalar(key) ? (key.source ?? String(key.value)) : "";
}

export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.source === "<<";
}

/** A parsed document as JSON. An alias shares its anchor's value, so a runaway one is counted without being built. */
export function convert(root: unknown, text: string): Converted {
  const faults: YamlFault[] = [];
  const targets = new Map<Alias, Node>();
  const anchors = new Map<string, { node: Node; value: Json; values: number; size: number; height: number }>();
  let [values, aliased, size, deepest] = [0, 0, 0, 0];
  let broken = false;

  function report(node: unknown, rule: string, message: string, hint: string): void {
    faults.push({ offset: (isNode(node) && node.range?.[0]) || 0, rule, message, hint });
  }

  function refuse(node: unknown, rule: string, message: string, hint: string): null {
    if (!broken || rule !== "limit") report(node, rule, message, hint);
    broken = true;
    return null;
  }

  function reach(node: unknown, depth: number): boolean {
    deepest = Math.max(deepest, depth);
    if (depth > MAX_NESTING) refuse(node, "limit", TOO_DEEP.message, TOO_DEEP.hint);
    return depth <= MAX_NESTING;
  }

  function valueFor(node: unknown, depth: number, key = ""): Json {
    if (!isNode(node) || !reach(node, depth)) return null;
    if (isAlias(node)) return expand(node, depth);
    if (node.tag && !/^tag:yaml.org,2002:(str|int|float|bool|null|map|seq)$/.test(node.tag)) {
      // Otherwise `run: ! grep x file` would lose its negation without a word.
      report(
        node,
        "yaml-syntax",
        `YAML reads "${node.tag}" as a tag, and drops it`,
        "quote a value that starts with !",
      );
    }
    const before = { values, size, deepest };
    deepest = depth;
    values++;
    let value: Json;
    if (isMap(node)) value = mapping(node, depth);
    else if (isSeq(node)) {
      const list: Json[] = [];
      for (const item of node.items) put(list, list.length, valueFor(item, depth + 1), item);
      value = list;
    } else value = scalar(node, key);
    if (node.anchor) {
      const grown = { values: values - before.values, size: size - before.size, height: deepest - depth };
      anchors.set(node.anchor, { node, value, ...grown });
    }
    deepest = Math.max(deepest, before.deepest);
    return value;
  }

  function expand(alias: Alias, depth: number): Json {
    const anchor = anchors.get(alias.source);
    if (!anchor) {
      const message = `YAML reads *${oneLine(alias.source)} as an alias, and no anchor of that name ends before it`;
      return refuse(alias, "yaml-syntax", message, "quote a glob that starts with *, or define the anchor first");
    }
    targets.set(alias, anchor.node);
    values += anchor.values;
    aliased += anchor.values;
    size += anchor.size;
    if (aliased > MAX_ALIASED_VALUES || size > MAX_EXPANDED_BYTES) {
      const message = "YAML alias expansion is past the limit of 2,000,000 values or 64 MB";
      return refuse(alias, "limit", message, "repeat work with forEach, not with aliases of aliases");
    }
    return reach(alias, depth + anchor.height) ? anchor.value : null;
  }

  function scalar(node: Scalar, key: string): Json {
    const { value, source = "" } = node;
    size += source.length;
    if (node.type === "PLAIN" && /^[“”„‘’]/.test(source) && (!PROSE.has(key) || /[“”‘’]$/.test(source))) {
      const message = `${oneLine(source, 40)} starts with a smart quote, which YAML keeps as part of the text`;
      report(
        node,
        "smart-quotes",
        message,
        "use straight quotes; to keep the smart ones, put straight ones around them",
      );
    }
    const cut =
      node.type === "PLAIN" && node.comment && cutShort(source, key, text.slice(node.range?.[1], node.range?.[2]));
    if (cut) {
      const message = `YAML reads ${oneLine(cut, 40)} as the start of a comment, and drops the rest of the line`;
      report(node, "yaml-syntax", message, "quote the value, or put a space after the # of a comment");
    }
    if (typeof value === "number") return Number.isFinite(value) ? value : source;
    return typeof value === "boolean" || value === null ? value : source;
  }

  function mapping(node: YAMLMap, depth: number): JsonObject {
    const object: JsonObject = {};
    const own = new Set<string>();
    for (const pair of node.items) {
      if (!isScalar(pair.key)) {
        refuse(
          pair.key ?? node,
          "yaml-syntax",
          "a key must be plain text",
          "quote a value that holds {{ or starts with [",
        );
        continue;
      }
      const key = keyOf(pair.key);
      scalar(pair.key, "");
      const value = valueFor(pair.value, depth + 1, key);
      if (isMergeKey(pair.key)) merge(object, value, pair.key);
      else if (/^[\u00a0\u2000-\u200b\u3000]|:\u00a0/.test(key)) {
        refuse(
          pair.key,
          "yaml-syntax",
          "this line has a non-breaking or invisible space",
          "retype it with plain spaces",
        );
      } else if (own.has(key)) {
        report(pair.key, "duplicate-key", `"${oneLine(key)}" is given twice`, "remove one, or join their values");
      } else {
        own.add(key);
        put(object, key, value, pair.value);
      }
    }
    return object;
  }

  function merge(object: JsonObject, merged: Json, node: unknown): void {
    if (broken) return;
    for (const other of Array.isArray(merged) ? merged : [merged]) {
      if (!isObject(other)) report(node, "yaml-syntax", "<< merges mappings only", "give it an alias of a mapping");
      else {
        for (const [key, value] of Object.entries(other)) {
          if (!Object.hasOwn(object, key)) assign(object, key, value, spellings.get(other)?.get(key));
        }
      }
    }
  }

  function put(parent: object, key: string | number, value: Json, written: unknown): void {
    const node = isAlias(written) ? targets.get(written) : written;
    const isRespelt = isScalar(node) && value !== null && node.source !== String(value);
    assign(parent, key, value, isRespelt ? node.source : undefined);
  }

  const value = valueFor(root, 0);
  return { value: broken ? undefined : value, faults, targets, size };
}

/** The word that ends a sentence too soon, as in "Fix issue #12" or "Post to #general". A shell reads it as YAML does. */
function cutShort(value: string, key: string, rest: string): string | undefined {
  const [, word, digit] = /^[ \t]+(#(?:(\d)|[a-z])\w*)/.exec(rest) ?? [];
  const isRead = PROSE.has(key) && key !== "description";
  return value && (isRead || (digit && value.includes(" ") && key !== "run")) ? word : undefined;
}

function assign(parent: object, key: string | number, value: Json, spelt: string | undefined): void {
  if (key !== "__proto__") (parent as JsonObject)[key] = value;
  else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  if (spelt === undefined) spellings.get(parent)?.delete(String(key));
  else spellings.set(parent, (spellings.get(parent) ?? new Map<string, string>()).set(String(key), spelt));
}
