import { MAX_TIMER_MS } from "../../model/limits.ts";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?/gy;

/** Milliseconds in `500ms`, `30s`, `1h30m` or `0`; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  let total = 0;
  let length = 0;
  for (const [part, amount, unit = ""] of text.matchAll(PART)) {
    total += Number(amount) * (UNITS[unit] ?? 0);
    length += part.length;
  }
  if (length === 0 || length < text.length) return undefined;
  return total === 0 ? 0 : Math.min(Math.max(1, Math.round(total)), MAX_TIMER_MS);
}

/** The exact inverse of parseDuration, in the largest unit that divides `ms`. */
export function writeDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).findLast(([, each]) => ms >= each && ms % each === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}
