// Reads the loose forms that the schemas allow. A faulty file may have had parts taken out, so nothing is assumed.
import { isObject, type Json } from "../../model/json.ts";
import { parseDuration } from "./duration.ts";
import { spelling } from "./yaml-value.ts";

export function text<T extends object>(parent: T, key: keyof T & string): string | undefined {
  return parent[key] === undefined ? undefined : spelling(parent, key);
}

/** A list of names or paths, for which one bare value will do. */
export function texts<T extends object>(parent: T, key: keyof T & string): string[] | undefined {
  const value = parent[key];
  if (!Array.isArray(value)) return value === undefined ? undefined : [spelling(parent, key)];
  return value.flatMap((item, index) => (item === null ? [] : spelling(value, index)));
}

/** A list of free names. Nothing else would show that `a, b` was taken for one, so it is two. */
export function names<T extends object>(parent: T, key: keyof T & string): string[] | undefined {
  const list = texts(parent, key);
  if (Array.isArray(parent[key]) || list?.[0]?.includes("${{")) return list;
  return list?.flatMap((bare) => itemsOf(bare, ","));
}

export function itemsOf(text: string, separator: string): string[] {
  return text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** In `[3.9, 3.10]` the second item is not 3.1: a number that would lose its spelling stays text, at any depth. */
export function asSpelt(parent: object, key: string | number): Json {
  const value: Json = Reflect.get(parent, key);
  if (Array.isArray(value)) return value.map((_, index) => asSpelt(value, index));
  if (isObject(value)) return mapValues(value, (_, inner) => asSpelt(value, inner));
  return typeof value === "number" && spelling(parent, key) !== String(value) ? spelling(parent, key) : value;
}

export function listOf<T>(value: T | T[] | undefined): T[] {
  return (Array.isArray(value) ? value : [value]).filter((item): item is T => item !== undefined && item !== null);
}

export function textMap(map: object = {}): Record<string, string> {
  return Object.fromEntries(Object.keys(map).map((key) => [key, spelling(map, key)]));
}

export function mapValues<T, U>(
  map: Record<string, T> | undefined,
  each: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(map ?? {}).map(([key, value]) => [key, each(value, key)]));
}

export function duration(written: string | number): number;
export function duration(written: string | number | undefined): number | undefined;
export function duration(written: string | number | undefined): number | undefined {
  return written === undefined ? undefined : parseDuration(String(written));
}

/** Leaves out the keys whose value is undefined, so that spreading the result overrides nothing by accident. */
export function compact<T extends object>(object: T): T {
  const kept: Partial<T> = {};
  for (const key in object) if (object[key] !== undefined) kept[key] = object[key];
  return kept as T;
}
