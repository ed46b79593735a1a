// A placeholder is «secret:NAME», or «secret:NAME/form» for a part or an encoding of the value.
// Text that happens to begin like one is written «secret:».
import { unescape as percentDecode } from "node:querystring";
import { UserError } from "../model/errors.ts";
import type { Environment } from "./credentials.ts";
import { formsOf, jsonEscaped } from "./forms.ts";
import { Needles } from "./needles.ts";

const OPENING = "«secret:";
const PLACEHOLDER = /«secret:([^»/"]*)([^»"]*)»/g;

export interface Source {
  name: string;
  form: string;
}

/** Replaces secrets within the strings of a JSON text, which therefore stays valid JSON. */
export function sealer(sources: ReadonlyMap<string, Source>): (json: string) => string {
  const placeholders = new Map<string, string>();
  for (const [text, { name, form }] of sources) {
    placeholders.set(jsonEscaped(text), `${OPENING}${encodeURIComponent(name)}${form}»`);
  }
  placeholders.set(OPENING, `${OPENING}»`);
  const needles = new Needles(placeholders.keys());
  return (json) => {
    const insideString = stringTracker(json);
    let sealed = "";
    let copied = 0;
    for (let hit = needles.find(json); hit; hit = needles.find(json, Math.max(copied, hit.start + 1))) {
      if (!insideString(hit.start) && !hit.needle.startsWith(OPENING)) continue;
      sealed += json.slice(copied, hit.start) + placeholders.get(hit.needle);
      copied = hit.start + hit.needle.length;
    }
    return sealed + json.slice(copied);
  };
}

export function unseal(json: string, env: Environment): string {
  const restored = new Map([[`${OPENING}»`, OPENING]]);
  return json.replace(PLACEHOLDER, (placeholder, name: string, form: string) => {
    const text = restored.get(placeholder) ?? restore(percentDecode(name), form, env);
    restored.set(placeholder, text);
    return text;
  });
}

/** The variables whose placeholders a text holds. */
export function sealedNames(json: string): string[] {
  return Array.from(json.matchAll(PLACEHOLDER), ([, name = ""]) => percentDecode(name)).filter(Boolean);
}

function restore(name: string, form: string, env: Environment): string {
  const value = env[name];
  const text = value ? formsOf(value, true).get(form) : undefined;
  if (text !== undefined) return jsonEscaped(text);
  throw new UserError(
    `this run needs the secret ${name}, which ${value ? "has a different value" : "is not set"} here`,
    `crew does not store secrets: set ${name} as it was when the run started, then try again`,
  );
}

/** Tells, for rising positions, whether one is inside a string and not in the middle of an escape. */
function stringTracker(json: string): (position: number) => boolean {
  let at = 0;
  let inside = false;
  return (position) => {
    while (at < position) {
      if (json[at] === '"') inside = !inside;
      at += json[at] !== "\\" ? 1 : json[at + 1] === "u" ? 6 : 2;
    }
    return inside && at === position;
  };
}
