// Writes the placeholders of model/placeholder.ts, and puts the values back.

import { unescape as percentDecode } from "node:querystring";
import { UserError } from "../model/errors.ts";
import { ESCAPED, OPENING, PLACEHOLDER } from "../model/placeholder.ts";
import type { Environment } from "./credentials.ts";
import { formsOf } from "./forms.ts";

export interface Source {
  name: string;
  form: string;
}

export function placeholder({ name, form }: Source, piece?: [from: number, to: number]): string {
  return `${OPENING}${encodeURIComponent(name)}${form}${piece ? `@${piece.join("-")}` : ""}»`;
}

/**
 * Undoes sealing with these values. A placeholder whose value is lacking stays, and `lacking` hears of it.
 * `write` spells a value as the text needs it, as within JSON.
 */
export function unseal(
  text: string,
  values: Environment,
  lacking: (name: string) => void = refuse,
  write: (value: string) => string = (value) => value,
): string {
  if (!text.includes(OPENING)) return text;
  const known = new Map([[ESCAPED, OPENING]]);
  return text.replace(PLACEHOLDER, (whole, written: string, form: string, from?: string, to?: string) => {
    if (!known.has(whole)) {
      const name = percentDecode(written);
      const value = values[name] ? formsOf(values[name], true).get(form) : undefined;
      if (value === undefined) lacking(name);
      known.set(whole, value === undefined ? whole : write(from ? value.slice(Number(from), Number(to)) : value));
    }
    return known.get(whole) as string;
  });
}

/** The secrets whose placeholders a text holds. */
export function sealedNames(text: string): string[] {
  return Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => percentDecode(name)).filter(Boolean);
}

export function refuse(name: string): never {
  throw new UserError(
    `this run needs the secret ${name}, which is not set here, or not as it was`,
    `crew does not store secrets in a run: set ${name} as it was when the run used it`,
  );
}
