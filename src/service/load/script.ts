import { resolve } from "node:path";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { messageOf, UserError } from "../../model/errors.ts";
import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { readText } from "../../system/process/text-file.ts";
import { parseDuration } from "../../workflow/definition/duration.ts";
import { validate } from "../../workflow/definition/generated/script.js";
import { Place, Source } from "../../workflow/definition/place.ts";
import { parseYaml } from "../../workflow/definition/read-yaml.ts";
import { checkSchema } from "../../workflow/definition/schema-faults.ts";
import { formatText } from "../../workflow/lint/format-text.ts";

/** A reply ends in one way. `summary` and `output` together are one. */
const ENDINGS = ["hang", "fail", "ask", "text"];

/** Reads a `--script` file into what `AgentCall.script` takes. */
export function loadScript(file: string): Json {
  let text: string;
  try {
    text = readText(resolve(file));
  } catch (error) {
    throw new UserError(`cannot read the script ${file}: ${messageOf(error)}`, "give the path of a YAML file in UTF-8");
  }
  const { value, diagnostics, place } = parseYaml(resolve(file), text);
  refuse(diagnostics, place);
  return checkScript(value ?? null, place);
}

/** The same for a script that is already parsed. With a `Place` in its file, faults get their positions. */
export function checkScript(value: Json, file: string | Place): Json {
  const top = typeof file === "string" ? new Place(new Source(resolve(file), "")) : file;
  refuse(checkSchema(structuredClone(value), validate, top).diagnostics, top);
  const faults: Diagnostic[] = [];
  const load = (reply: Json, place: Place): Json => {
    if (!isObject(reply)) return reply;
    faults.push(...clashes(reply, place));
    const loaded = inMilliseconds(reply, "delay");
    return isObject(reply.fail) ? { ...loaded, fail: inMilliseconds(reply.fail, "retryAfter") } : loaded;
  };
  const steps = Object.entries((value as { steps: JsonObject }).steps).map(([key, entry]) => {
    const place = top.at("steps", key);
    return [key, Array.isArray(entry) ? entry.map((reply, turn) => load(reply, place.at(turn))) : load(entry, place)];
  });
  refuse(faults, top);
  return { steps: Object.fromEntries(steps) };
}

function clashes(reply: JsonObject, place: Place): Diagnostic[] {
  const [first, second] = [...ENDINGS, "summary" in reply ? "summary" : "output"].filter(
    (key) => key in reply && (key !== "hang" || reply.hang),
  );
  if (!second) return [];
  const hint = "keep one, or give a list with a reply for each turn";
  return [place.key(second).error("invalid-value", `a reply cannot have both "${first}" and "${second}"`, hint)];
}

function inMilliseconds(fields: JsonObject, key: string): JsonObject {
  const written = fields[key];
  return typeof written === "string" ? { ...fields, [key]: parseDuration(written) ?? 0 } : fields;
}

function refuse(faults: Diagnostic[], { source }: Place): void {
  if (faults.length === 0) return;
  const lines = source.text.split("\n");
  throw new UserError(`the script cannot be used, so nothing ran\n${formatText(faults, process.cwd(), () => lines)}`);
}
