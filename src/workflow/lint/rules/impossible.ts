import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isObject } from "../../../model/json.ts";
import { oneLine } from "../../../model/text.ts";
import { shapesAlong } from "../shapes.ts";
import { placeOf, type Read, type Subject } from "../subject.ts";

export function* impossible(subject: Subject): Iterable<Diagnostic> {
  const { reads, workflow, place } = subject;
  for (const read of reads) {
    const fault = neverEqual(subject, read) ?? neverList(subject, read);
    if (fault) yield placeOf(read).warning("impossible", `${read.path.join(".")} ${fault[0]}`, fault[1]);
  }
  for (const [index, name] of workflow.closeout.acceptance.entries()) {
    if (!workflow.gates[name]?.baseline) continue;
    const message = `the gate "${name}" has to pass on the base as a baseline, and to fail there for acceptance`;
    yield place.at("closeout", "acceptance", index).warning("impossible", message, 'remove its "baseline"');
  }
}

type Fault = [what: string, hint: string];

function neverEqual(subject: Subject, read: Read): Fault | undefined {
  const { comparedWith } = read;
  // A step that gave no output compares equal to empty text.
  if (!comparedWith) return undefined;
  const shape = shapesAlong(subject, read).at(-1);
  const values = isObject(shape) && shape.enum;
  if (!Array.isArray(values) || !values.every((value) => typeof value === "string")) return undefined;
  if (values.some((value) => value.toLowerCase() === comparedWith.toLowerCase())) return undefined;
  return [`is never '${oneLine(comparedWith, 40)}'`, `it is one of: ${oneLine(values.join(", "), 200)}`];
}

function neverList(subject: Subject, read: Read): Fault | undefined {
  const { text, scope } = read.field;
  if (text !== scope.step?.step.forEach || !scope.beforeItems || !/^\$\{\{\s*[\w.-]+\s*\}\}$/.test(text))
    return undefined;
  const shape = shapesAlong(subject, read).at(-1);
  if (!isObject(shape) || shape.type !== "string") return undefined;
  return ["is text, and forEach needs a list", "have the step print JSON, and give it `output: { type: array }`"];
}
