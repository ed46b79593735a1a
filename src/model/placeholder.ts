// In stored text, «secret:NAME» stands for a secret. /FORM after the name stands for a line or an encoding of the value,
// and @FROM-TO for a piece of that. Text that happens to begin like a placeholder is written «secret:».
import type { Json } from "./json.ts";

export const MASK = "***";
export const OPENING = "«secret:";
export const ESCAPED: string = `${OPENING}»`;
export const PLACEHOLDER: RegExp = /«secret:([^»/@"]*)([^»@"]*)(?:@(\d+)-(\d+))?»/g;

/** A stored value as a log would show it. */
export function withMasks<Value extends Json>(value: Value): Value {
  const json = JSON.stringify(value);
  if (!json.includes(OPENING)) return value;
  return JSON.parse(json.replace(PLACEHOLDER, (found) => (found === ESCAPED ? OPENING : MASK)));
}
