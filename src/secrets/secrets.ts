import { MASK } from "../model/placeholder.ts";
import { type Environment, isGuessable, namesSecretValue } from "./credentials.ts";
import { formsOf } from "./forms.ts";
import {
  asLatin1,
  bytesOf,
  type Cover,
  covered,
  coveringStream,
  hitsAndCutsIn,
  hitsIn,
  type TextStream,
} from "./hits.ts";
import { Needles } from "./needles.ts";
import type { Source } from "./placeholders.ts";
import { type Sealer, sealerOf } from "./seal.ts";

/** Mask what people read. Seal what crew stores and computes with later. */
export interface Secrets extends Sealer {
  mask(text: string): string;
  /** Masks across the borders of chunks. */
  stream(write: (chunk: Buffer) => void): TextStream;
  /** The name of a variable whose value the text holds. */
  foundIn(text: string): string | undefined;
  /** The spellings, each of one line, that no honest file holds by chance, with their variables. */
  telling: ReadonlyMap<string, string>;
  /** Whether the text holds one of those. */
  tells(text: string): boolean;
  /** There is no secret at all. */
  none: boolean;
  /** What placeholders are unsealed with. */
  values: Environment;
}

/** A few characters or one word, as "postgres" is. Hiding those would garble output and protect nothing. */
const PLAIN = /^(?:.{0,5}|[A-Za-z][a-z]{0,10}|[A-Z]{0,11})$/s;

/** Overlapping secrets share one mask. */
const masked: Cover = (_, { start }, from) => (from === start ? MASK : "");

/** Whether a variable that nobody declared is a secret as a whole. */
export function isSecretVariable(name: string, value: string): boolean {
  return namesSecretValue(name) && !PLAIN.test(value.trim());
}

/** The secrets of an environment: the `declared` variables, those named like credentials, and passwords in URLs. */
export function findSecrets(env: Environment, declared: readonly string[]): Secrets {
  const sources = new Map<string, Source>();
  const telling = new Map<string, string>();
  for (const [name, value] of Object.entries(env)) {
    if (!value) continue;
    for (const [form, text] of formsOf(value, declared.includes(name) || isSecretVariable(name, value))) {
      if (!sources.has(text) || (form === "" && sources.get(text)?.form !== "")) sources.set(text, { name, form });
      const chance = isGuessable(value) || isGuessable(text) || form.endsWith("/in-url");
      if (!chance && !/[\r\n]/.test(text)) telling.set(text, name);
    }
  }
  const none = sources.size === 0;
  const inText = new Needles(sources.keys());
  const inBytes = new Needles(Array.from(sources.keys(), asLatin1));
  return {
    ...sealerOf(sources),
    mask: (text) => (none ? text : covered(text, hitsAndCutsIn(inText, text), masked).text),
    stream: (write) =>
      none ? { write: (chunk) => write(bytesOf(chunk)), end() {} } : coveringStream(inBytes, masked, write),
    foundIn: (text) => sources.get(hitsIn(inText, text)[0]?.needle ?? "")?.name,
    telling,
    tells: (text) => !none && hitsIn(inText, text).some(({ needle }) => telling.has(needle)),
    none,
    values: env,
  };
}
