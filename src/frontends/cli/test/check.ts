// Compares what a run did with what its case expects. Each difference points at the expectation that it breaks.

import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isObject, type Json } from "../../../model/json.ts";
import { clip, listSome, oneLine } from "../../../model/text.ts";
import type { Seen } from "../../../service/trial.ts";
import { exitCodeOf, type RunView } from "../../../views/run.ts";
import type { StepView } from "../../../views/step.ts";
import type { Expect } from "../../../workflow/definition/generated/test.js";
import type { Place } from "../../../workflow/definition/place.ts";
import { nameHint } from "../../../workflow/definition/suggest.ts";

type Parts = string | string[];
type Text = string | null | { contains?: Parts; lacks?: Parts };
type ExpectedStep = { status?: string; attempts?: number; output?: Json; error?: Parts; prompt?: Text; log?: Text };

export interface Expected extends Omit<Expect, "steps" | "files"> {
  steps?: Record<string, string | null | ExpectedStep>;
  files?: Record<string, Text>;
}

export async function checkRun(expected: Expected, seen: Seen, place: Place): Promise<Diagnostic[]> {
  const { view } = seen;
  const { exit, verdict, reason, changed, outputs } = expected;
  const status = expected.status ?? (exit === undefined && verdict === undefined ? "succeeded" : undefined);
  const why = explain(view);
  const reasons = [...view.goal.reasons, ...(view.goal.evidence ?? []), view.failure?.message ?? ""].join("\n").trim();
  const faults = [
    ...view.steps.flatMap((step) => unscripted(step, place)),
    ...differ("the run's status", status, view.status, place.at("status"), why),
    ...differ("the exit code", exit, exitCodeOf(view.status), place.at("exit"), why),
    ...differ("the verdict", verdict, view.goal.verdict, place.at("verdict"), why),
    ...checkText("the reason", { contains: reason }, reasons, place.at("reason")),
    ...Object.entries(expected.steps ?? {}).flatMap(([id, step]) => checkStep(id, step, seen, place.at("steps", id))),
    ...differ("outputs", outputs as Json | undefined, view.outputs, place.at("outputs"), why),
  ];
  for (const [path, text] of Object.entries(expected.files ?? {}))
    faults.push(...checkText(path, text, await seen.file(path), place.at("files", path)));
  const paths = changed && (await seen.changed()).sort();
  if (paths && paths.join("\0") !== changed.toSorted().join("\0"))
    faults.push(fault(place.at("changed"), `the changed paths are: ${listSome(paths, 30) || "none"}`, why));
  return faults;
}

export function checkRefusal({ exit, reason, ...rest }: Expected, message: string, place: Place): Diagnostic[] {
  if (exit === 2 && Object.keys(rest).every((key) => key.startsWith("x-")))
    return checkText("the reason", { contains: reason }, message, place.at("reason"));
  return [fault(place, `the run was refused: ${message}`, 'to test for that, expect only "exit: 2" and a "reason"')];
}

function checkStep(id: string, written: string | null | ExpectedStep, seen: Seen, place: Place): Diagnostic[] {
  const { steps } = seen.view;
  const step = steps.find((each) => each.id === id);
  if (written === null) return step ? [fault(place, `there is a step "${id}"`, `it is ${step.status}`)] : [];
  if (!step) {
    const ids = steps.map((each) => each.id);
    return [fault(place, `there is no step "${id}"`, nameHint(id, ids, "the run has none"))];
  }
  const expected = typeof written === "string" ? { status: written } : written;
  const why = step.error ? `its error: ${oneLine(step.error, 400)}` : explain(seen.view);
  return [
    ...differ(`the status of "${id}"`, expected.status, step.status, place.at("status"), why),
    ...differ(`the number of attempts of "${id}"`, expected.attempts, step.attempts, place.at("attempts"), why),
    ...differ(`steps.${id}.output`, expected.output, step.output, place.at("output"), why),
    ...checkText(`the error of "${id}"`, { contains: expected.error }, step.error ?? "", place.at("error")),
    ...(["prompt", "log"] as const).flatMap((kind) => {
      const text = expected[kind];
      return text === undefined ? [] : checkText(`the ${kind} of "${id}"`, text, seen.record(id, kind), place.at(kind));
    }),
  ];
}

/** A case that expects a failure must not pass because its script has a gap. */
function unscripted({ id, error }: StepView, place: Place): Diagnostic[] {
  if (!error?.includes("the script has no reply for")) return [];
  return [fault(place, `the script has no reply for "${id}"`, `add one under script.steps; "fail" makes a step fail`)];
}

/** A mapping may leave keys out; a list may not leave items out. */
function differ(what: string, expected: Json | undefined, actual: unknown, place: Place, hint: string): Diagnostic[] {
  if (expected === undefined || expected === actual) return [];
  if (isObject(expected) && isObject(actual)) {
    return Object.entries(expected).flatMap(([key, value]) =>
      differ(`${what}.${key}`, value, actual[key], place.at(key), hint),
    );
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length)
    return expected.flatMap((value, index) => differ(`${what}[${index}]`, value, actual[index], place.at(index), hint));
  return [fault(place, `${what} is ${show(actual)}, not ${show(expected)}`, hint)];
}

function checkText(what: string, expected: Text, actual: string | undefined, place: Place): Diagnostic[] {
  if (actual === undefined)
    return expected === null ? [] : [fault(place, `${what} does not exist`, "expect null if it should not")];
  const hint = `it reads ${show(actual)}`;
  if (expected === null) return [fault(place, `${what} exists`, hint)];
  if (typeof expected === "string")
    return expected === actual ? [] : [fault(place, `${what} is not ${show(expected)}`, hint)];
  const missing = [expected.contains ?? []].flat().filter((part) => !actual.includes(part));
  const unwanted = [expected.lacks ?? []].flat().filter((part) => actual.includes(part));
  return [
    ...missing.map((part) => fault(place.at("contains"), `${what} does not contain ${show(part)}`, hint)),
    ...unwanted.map((part) => fault(place.at("lacks"), `${what} contains ${show(part)}`, hint)),
  ];
}

/** The likeliest cause of a run's ending. */
function explain({ steps, failure, goal, status }: RunView): string {
  const stuck = steps.find((step) => step.status === "deadlettered") ?? steps.findLast((step) => step.waitingFor);
  const cause = failure ?? stuck?.failure;
  const detail = cause?.detail ? ` (${oneLine(cause.detail, 400)})` : "";
  if (cause) return `${failure || !stuck ? "" : `"${stuck.id}": `}${oneLine(cause.message, 400)}${detail}`;
  if (stuck) return `"${stuck.id}" waits for: ${stuck.waitingFor?.what}`;
  const blocked = steps.find((step) => step.error && step.failure?.kind !== "dependency");
  return oneLine(
    blocked ? `"${blocked.id}": ${blocked.error}` : `the run ended as ${status}: ${goal.reasons.join("; ")}`,
    600,
  );
}

function show(value: unknown): string {
  return value === undefined ? "absent" : clip(JSON.stringify(value), 400);
}

function fault(place: Place, message: string, hint: string): Diagnostic {
  return place.error("expectation", message, hint);
}
