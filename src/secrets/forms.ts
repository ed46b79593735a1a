import { unescape as percentDecode } from "node:querystring";
import { shellQuote } from "../model/text.ts";
import { embeddedSecrets } from "./credentials.ts";

/** A shorter part or encoding of a secret would also match ordinary text. */
const MIN_PART_LENGTH = 6;
const ORDINARY_LINE = /^-----(?:BEGIN|END) [A-Z\d ]+-----$|^\W*$/;

/**
 * The spellings in which a value can show up, by a label that does not depend on the value. With `whole` false,
 * only the passwords within it are secret.
 */
export function formsOf(value: string, whole: boolean): Map<string, string> {
  const forms = new Map<string, string>();
  const add = (label: string, text: string): void => {
    if (text.length >= MIN_PART_LENGTH) forms.set(label, text);
  };
  const addEncoded = (label: string, text: string): void => {
    for (const [encoding, encoded] of Object.entries(encodingsOf(text))) add(`${label}/${encoding}`, encoded);
  };
  if (whole) {
    forms.set("", value);
    if (value.trim()) forms.set("/trimmed", value.trim());
    addEncoded("", value);
    for (const [index, line] of value.split(/[\r\n]+/).entries()) {
      if (!ORDINARY_LINE.test(line.trim())) add(`/line${index + 1}`, line.trim());
    }
  }
  for (const [index, password] of embeddedSecrets(value).entries()) {
    const label = `/password${index + 1}`;
    // Alone, a short password or one such as "postgres" is just a word.
    if (password.length < MIN_PART_LENGTH || /^[a-z]{1,11}$/.test(password)) {
      forms.set(`${label}/in-url`, `:${password}@`);
      continue;
    }
    add(label, password);
    add(`${label}/decoded`, percentDecode(password));
    addEncoded(label, percentDecode(password));
  }
  return forms;
}

export function jsonEscaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function encodingsOf(text: string): Record<string, string> {
  const bytes = Buffer.from(text);
  const json = jsonEscaped(text);
  const encodings: Record<string, string> = {
    json,
    "json-twice": jsonEscaped(json),
    "json-ascii": json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
    url: encodeURIComponent(bytes.toString()),
    form: new URLSearchParams({ v: text }).toString().slice(2),
    base64: bytes.toString("base64"),
    hex: bytes.toString("hex"),
    // As crew itself writes a value into a command, and into a message of one line.
    shell: shellQuote(text).slice(1, -1),
    "shell-double": text.replace(/[\\"$`]/g, "\\$&"),
    "shell-heredoc": text.replace(/[\\$`]/g, "\\$&"),
    "one-line": text.replace(/\s+/g, " ").trim(),
    "json-one-line": json.replace(/\s+/g, " ").trim(),
  };
  // The base64 program breaks its lines after 76 characters.
  for (let start = 0; bytes.length > 57 && start < bytes.length; start += 57) {
    const line = bytes.subarray(start, start + 57).toString("base64");
    encodings[`base64-line${start / 57 + 1}`] = line.slice(0, Math.floor(((bytes.length - start) * 4) / 3));
  }
  // Within longer base64, such as "user:token", the value starts at one of three offsets, and the characters at
  // its edges depend on its neighbours.
  for (const offset of [0, 1, 2]) {
    const padded = Buffer.concat([Buffer.alloc(offset), bytes]);
    for (const alphabet of ["base64", "base64url"] as const) {
      const inner = padded.toString(alphabet).slice(Math.ceil((offset * 4) / 3), Math.floor((padded.length * 4) / 3));
      encodings[`${alphabet}-${offset}`] = inner;
    }
  }
  return encodings;
}
