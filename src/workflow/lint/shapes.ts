// What lint can know of the values that expressions read.
import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { memoize } from "../../model/memoize.ts";
import { planOf } from "../../model/plan.ts";
import type { StepEnd } from "../../model/run.ts";
import type { Step } from "../../model/workflow.ts";
import { mapValues } from "../definition/fields.ts";
import type { StepUnit } from "../definition/units.ts";
import { itemSource, loopOf, type Read, type Subject } from "./subject.ts";

/** Enough of JSON Schema to say what a value can be. Undefined is a value of which nothing is known. */
export type Shape = Json | undefined;

const TEXT: JsonObject = { type: "string" };
const STATUSES: StepEnd[] = ["done", "skipped", "deadlettered", "blocked", "cancelled"];
const STATUS: JsonObject = { ...TEXT, enum: STATUSES };
const CONTEXTS = new Map([
  ["run", record({ id: TEXT, base: TEXT, branch: TEXT, diff: TEXT })],
  ["loop", record({ round: { type: "number" } })],
]);

/** For each part of the path, the shape of what has been read up to and including it. */
export function shapesAlong(subject: Subject, read: Read): Shape[] {
  const { path } = read;
  const along: Shape[] = path[0] === "steps" ? [undefined] : [];
  along.push(startOf(subject, read, shapesOf(subject)));
  for (const name of path.slice(along.length)) {
    const outer = along.at(-1);
    along.push(isObject(outer) ? inside(outer, name) : undefined);
  }
  return along;
}

const shapesOf = memoize((_: Subject) => new Shapes());

function startOf(subject: Subject, { path: [context, id], field }: Read, shapes: Shapes): Shape {
  if (field.scope.open) return undefined;
  if (context === "item") return shapes.item(itemSource(field.scope)?.step);
  if (context === "previous") return shapes.result(loopOf(field.scope));
  if (context === "steps") {
    const target = id ? subject.resolve(field, id)?.target : undefined;
    const oneItem = target && field.scope.perItem && target === field.scope.itself;
    return shapes.result(oneItem ? { ...target, step: { ...target.step, forEach: undefined } } : target);
  }
  return CONTEXTS.get(context ?? "");
}

function inside({ type, items, properties }: JsonObject, name: string | null): Shape {
  if (type === "array") return items;
  return name !== null && isObject(properties) && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

function record(properties: JsonObject): JsonObject {
  return { type: "object", properties };
}

/** Remembers each step's shapes, since a list of thousands may be read by thousands. */
class Shapes {
  private readonly outputs = new Map<Step, JsonObject>();
  private readonly items = new Map<Step, Shape>();

  result(unit: StepUnit | undefined): Shape {
    return (
      unit &&
      record({
        status: STATUS,
        summary: TEXT,
        file: TEXT,
        done: { type: "array", items: TEXT },
        output: unit.broken ? {} : this.output(unit.step),
      })
    );
  }

  item(step: Step | undefined): Shape {
    if (!step || !Array.isArray(step.forEach) || step.forEach.length === 0) return undefined;
    const { forEach } = step;
    if (!this.items.has(step)) {
      const names = forEach.every(isObject) ? forEach.flatMap((item) => Object.keys(item)) : undefined;
      this.items.set(step, names && record(Object.fromEntries(names.map((name) => [name, {}]))));
    }
    return this.items.get(step);
  }

  private output(step: Step): JsonObject {
    const known = this.outputs.get(step);
    if (known) return known;
    const one = step.output ?? this.byKind(step);
    const shape = step.forEach === undefined ? one : { type: "array", items: one };
    this.outputs.set(step, shape);
    return shape;
  }

  private byKind(step: Step): JsonObject {
    if (planOf(step)) return record({ tasks: { type: "array" } });
    if (step.kind === "run" || step.kind === "ask") return TEXT;
    if (step.kind === "agent") return {};
    if (step.kind === "uses") return record(mapValues(step.workflow.outputs, () => ({})));
    if (step.outputs) return record(mapValues(step.outputs, () => ({})));
    return step.steps.length === 0
      ? {}
      : record(Object.fromEntries(step.steps.map((child) => [child.id, this.output(child)])));
  }
}
