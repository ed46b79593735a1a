import { clip } from "../../model/text.ts";

/** Characters. A result has to fit in a model's context many times over. */
export const MAX_RESULT = 40_000;
const MAX_DEPTH = 12;

/** The value as JSON within MAX_RESULT. Long texts and lists are cut from their ends, and `truncated` then says so. */
export function bounded(value: object): Record<string, unknown> {
  let fitted: unknown = value;
  let json = JSON.stringify(fitted);
  for (let items = 1024; json.length > MAX_RESULT; items = Math.floor(items / 2)) {
    const entries = Object.entries(value).map(([key, field]) => [key, cut(field, items, MAX_DEPTH)]);
    fitted = { ...Object.fromEntries(entries), truncated: true };
    json = JSON.stringify(fitted);
  }
  return JSON.parse(json);
}

function cut(value: unknown, items: number, depth: number): unknown {
  if (typeof value === "string") return clip(value, 200 + items * 8);
  if (typeof value !== "object" || value === null) return value;
  if (depth === 0 || items === 0) return "…";
  if (Array.isArray(value)) return value.slice(0, items).map((item) => cut(item, items, depth - 1));
  // Enough keys for any of crew's own records; only a step's output has more.
  const entries = Object.entries(value).slice(0, 32 + items);
  return Object.fromEntries(entries.map(([key, field]) => [clip(key, 200), cut(field, items, depth - 1)]));
}
