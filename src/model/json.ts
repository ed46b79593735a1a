import { MAX_NESTING } from "./limits.ts";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Completes "it is …". */
export const NESTED_TOO_DEEP: string = `nested past the limit of ${MAX_NESTING} levels`;

export function isTooDeep(value: unknown, room: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return (
    room === 0 || (Array.isArray(value) ? value : Object.values(value)).some((entry) => isTooDeep(entry, room - 1))
  );
}
