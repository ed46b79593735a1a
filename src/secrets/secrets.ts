import { colourless } from "./colours.ts";
import { type Environment, isGuessable, namesSecretValue } from "./credentials.ts";
import { formsOf } from "./forms.ts";
import { Needles } from "./needles.ts";
import { type Source, sealer, unseal } from "./placeholders.ts";

export interface MaskingStream {
  write(chunk: Uint8Array | string): void;
  end(): void;
}

export interface Secrets {
  mask(text: string): string;
  /** Masks across the borders of chunks, holding back only what could be the start of a secret. */
  stream(write: (chunk: Buffer) => void): MaskingStream;
  /** Replaces each secret in a JSON text with a placeholder that names its variable. */
  seal(json: string): string;
  /** Undoes `seal` with this environment's values. */
  unseal(json: string): string;
  /** The name of a variable whose value the text holds. */
  foundIn(text: string): string | undefined;
  /** The spellings, each of one line, that no honest file holds by chance, with their variables. */
  telling: ReadonlyMap<string, string>;
}

export const MASK = "***";
/** Masking these because of a variable's name would garble output and hide nothing. */
const PLAIN = /^(?:.{0,5}|(?:dis|en)abled|required|optional|default|undefined|password|secret|bearer)$/is;

/** The secrets of an environment: the `declared` variables, those named like credentials, and passwords in URLs. */
export function findSecrets(env: Environment, declared: readonly string[]): Secrets {
  const sources = new Map<string, Source>();
  const telling = new Map<string, string>();
  for (const [name, value] of Object.entries(env)) {
    if (!value) continue;
    const whole = declared.includes(name) || (namesSecretValue(name) && !PLAIN.test(value.trim()));
    for (const [form, text] of formsOf(value, whole)) {
      if (!sources.has(text) || (form === "" && sources.get(text)?.form !== "")) sources.set(text, { name, form });
      const chance = isGuessable(value) || isGuessable(text) || form.endsWith("/in-url");
      if (!chance && !/[\r\n]/.test(text)) telling.set(text, name);
    }
  }
  const inText = new Needles(sources.keys());
  // Streams are searched as latin1, one character a byte, so that any bytes pass unchanged.
  const inBytes = new Needles(Array.from(sources.keys(), (text) => Buffer.from(text).toString("latin1")));
  return {
    mask: (text) => (sources.size === 0 ? text : maskUpTo(inText, text, text.length, 0).masked),
    stream: (write) =>
      sources.size === 0 ? { write: (chunk) => write(bytesOf(chunk)), end() {} } : maskingStream(inBytes, write),
    seal: sealer(sources),
    unseal: (json) => unseal(json, env),
    foundIn: (text) => sources.get(inText.find(text)?.needle ?? "")?.name,
    telling,
  };
}

function maskingStream(needles: Needles, write: (chunk: Buffer) => void): MaskingStream {
  let held = "";
  let hidden = 0;
  const pass = (text: string, end: number, bytes?: Buffer): void => {
    const { masked, hiddenTo } = maskUpTo(needles, text, end, hidden);
    held = text.slice(end);
    hidden = Math.max(0, hiddenTo - end);
    if (masked) write(bytes && hiddenTo === 0 ? bytes.subarray(0, end) : Buffer.from(masked, "latin1"));
  };
  return {
    write(chunk) {
      const bytes = held ? Buffer.concat([Buffer.from(held, "latin1"), bytesOf(chunk)]) : bytesOf(chunk);
      const text = bytes.toString("latin1");
      const { plain, placeOf } = colourless(text);
      pass(text, Math.min(needles.unfinishedAt(text), placeOf(needles.unfinishedAt(plain))), bytes);
    },
    end: () => pass(held, held.length),
  };
}

/** Masks what starts before `end`; the first `hidden` characters are masked already. Overlaps share one mask. */
function maskUpTo(needles: Needles, text: string, end: number, hidden: number): { masked: string; hiddenTo: number } {
  let masked = "";
  let hiddenTo = hidden;
  for (const [start, stop] of secretsIn(needles, text)) {
    if (start >= end) break;
    if (start >= hiddenTo) masked += text.slice(hiddenTo, start) + MASK;
    hiddenTo = Math.max(hiddenTo, stop);
  }
  return { masked: masked + text.slice(hiddenTo, end), hiddenTo };
}

/** Where each starts and ends, in order, also when colour codes run through it. */
function secretsIn(needles: Needles, text: string): [start: number, end: number][] {
  const found: [number, number][] = [];
  const search = (within: string, placeOf: (at: number) => number): void => {
    for (let hit = needles.find(within); hit; hit = needles.find(within, hit.start + 1))
      found.push([placeOf(hit.start), placeOf(hit.start + hit.needle.length - 1) + 1]);
  };
  search(text, (at) => at);
  const { plain, placeOf } = colourless(text);
  if (plain.length < text.length) search(plain, placeOf);
  return found.sort(([a], [b]) => a - b);
}

function bytesOf(chunk: Uint8Array | string): Buffer {
  return typeof chunk === "string" ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}
