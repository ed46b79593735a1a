import { isObject, isTooDeep, type JsonObject, NESTED_TOO_DEEP } from "../../model/json.ts";

export type Ending =
  { kind: "object"; value: JsonObject; start: number } | { kind: "malformed"; problem: string } | { kind: "prose" };

const RESULTS_KEY = /\{\s*["']?results["']?\s*:|,\s*"results"\s*:/g;

/** How an agent's text ends: with a JSON object, bare or fenced; with a broken result; or with anything else. */
export function readEnding(text: string): Ending {
  const body = withoutClosingFence(text);
  const found = lastObject(body);
  let key: RegExpExecArray | undefined;
  for (const match of body.matchAll(RESULTS_KEY)) key = match;
  // An object after the key may be only the last piece of a result that was cut off.
  if (key && !(found && found.start <= key.index)) {
    const end = closingIndex(body, key.index + key[0].length);
    if (!/[^\s\]},;.`]/.test(body.slice(end))) {
      return { kind: "malformed", problem: "the reply ends with a result that is not valid JSON" };
    }
    const before = body.slice(body.lastIndexOf("\n", key.index) + 1, key.index).trim();
    // When `usage` comes first in the object, the "results" key follows a comma instead of a brace.
    const standsAlone = key[0].startsWith(",") ? /^[{}"]/.test(before) : before === "";
    if (standsAlone && /"status"\s*:\s*"(failed|question)"/.test(body.slice(key.index, end))) {
      return { kind: "malformed", problem: "the reply goes on after its result; the JSON object must come last" };
    }
  }
  if (!found) return { kind: "prose" };
  if (isTooDeep(found.value)) return { kind: "malformed", problem: `the reply's JSON is ${NESTED_TOO_DEEP}` };
  return { kind: "object", value: found.value, start: found.start };
}

/** What stands before the final object and its opening fence. */
export function textBefore(text: string, start: number): string {
  const before = text.slice(0, start).trimEnd();
  return text.trimEnd().endsWith("`") ? before.replace(/```\w{0,8}$/, "") : before;
}

function withoutClosingFence(text: string): string {
  const trimmed = text.trimEnd();
  let end = trimmed.length;
  while (trimmed[end - 1] === "`" || trimmed[end - 1] === "~") end--;
  return trimmed.slice(0, end).trimEnd();
}

/** Walks back from the last brace, so that there is one candidate and one parse however many braces the prose has. */
function lastObject(text: string): { value: JsonObject; start: number } | undefined {
  if (!text.endsWith("}")) return undefined;
  let open = 0;
  let quoted = false;
  for (let start = text.length - 1; start >= 0; start--) {
    const character = text[start];
    if (character === '"') {
      if (!isEscaped(text, start)) quoted = !quoted;
    } else if (quoted) continue;
    else if (character === "}" || character === "]") open++;
    else if ((character === "{" || character === "[") && --open === 0) {
      const value = parseObject(text.slice(start));
      return value && { value, start };
    }
  }
  return undefined;
}

function isEscaped(text: string, index: number): boolean {
  let before = index;
  while (text[before - 1] === "\\") before--;
  return (index - before) % 2 === 1;
}

/** The index after the bracket that closes the object which `from` is inside, or the text's length. */
function closingIndex(text: string, from: number): number {
  let open = 1;
  let quoted = false;
  for (let index = from; index < text.length; index++) {
    const character = text[index];
    if (character === "\\") index++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (character === "{" || character === "[") open++;
    else if ((character === "}" || character === "]") && --open === 0) return index + 1;
  }
  return text.length;
}

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
