// Expressions get only the head of a large output. A note at its end marks it as cut, even inside a parent's output.
import type { Json } from "../../../model/json.ts";
import type { StepValue } from "./context.ts";

const NOTE = "\n[The output is cut short here. All of it is in ";

export function notedOutput({ output, file, truncated }: StepValue): Json {
  return truncated ? `${output}${NOTE}${file}]` : output;
}

/** Throws if a head lies anywhere in the value. */
export function requireUncut(value: Json): void {
  if (typeof value === "object" && value) for (const member of Object.values(value)) requireUncut(member);
  else if (typeof value === "string" && value.endsWith("]") && value.includes(NOTE)) {
    const file = value.slice(value.lastIndexOf(NOTE) + NOTE.length, -1);
    throw new Error(
      `it holds only the start of an output that is too large to use here (${file}); hand that on as steps.<id>.file, or as an artifact`,
    );
  }
}
