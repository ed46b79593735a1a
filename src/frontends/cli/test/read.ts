// A test file, checked and made into cases that are ready to run.

import { dirname, posix } from "node:path";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import { UserError } from "../../../model/errors.ts";
import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import type { Workflow } from "../../../model/workflow.ts";
import { DISK, isFolder } from "../../../service/load/definition-files.ts";
import { loadWorkflow } from "../../../service/load/load.ts";
import { checkScript, loadScript } from "../../../service/load/script.ts";
import { parseDuration } from "../../../workflow/definition/duration.ts";
import { mapValues, textMap } from "../../../workflow/definition/fields.ts";
import { type Root, validate, type Case as WrittenCase } from "../../../workflow/definition/generated/test.js";
import type { Place } from "../../../workflow/definition/place.ts";
import { readYaml } from "../../../workflow/definition/read-yaml.ts";
import { beside, Reader } from "../../../workflow/definition/reader.ts";
import { valueFor } from "../../../workflow/definition/settings.ts";
import { nameHint } from "../../../workflow/definition/suggest.ts";
import type { Expected } from "./check.ts";
import { otherEndings, TEST_ENDING } from "./find.ts";

export interface TestCase {
  name: string;
  place: Place;
  workflow: Workflow;
  /** Copied first; then `files` are written. */
  folder: string | undefined;
  files: JsonObject;
  commits: JsonObject[];
  inputs: JsonObject;
  env: Record<string, string>;
  script: Json;
  approve: boolean;
  answers: Map<string, string[]>;
  concurrency: number | undefined;
  bestOf: number | undefined;
  allowRedBase: boolean | undefined;
  knownFailures: boolean | undefined;
  timeout: number;
  expect: Expected;
}

const DEFAULT_TIMEOUT = 120_000;

/** With any diagnostics there are no cases. */
export function readTests(file: string): { cases: TestCase[]; diagnostics: Diagnostic[] } {
  const reader = new Reader(DISK);
  const text = reader.read(file);
  if (text === undefined) return { cases: [], diagnostics: reader.diagnostics };
  const { value, diagnostics, place } = readYaml(file, text, validate);
  if (!value || diagnostics.length > 0) return { cases: [], diagnostics };

  const { workflow, diagnostics: ofWorkflow } = workflowOf(value, place);
  const faults = [
    ...ofWorkflow.filter(({ severity }) => severity === "error"),
    ...setupFaults(value, place, workflow),
    ...value.cases.flatMap((each, index) => caseFaults(each, place.at("cases", index), workflow)),
  ];
  if (!workflow || faults.length > 0) return { cases: [], diagnostics: faults };
  const replies = repliesOf(value, place);
  const cases = value.cases.map((each, index) => caseOf(each, value, replies, place.at("cases", index), workflow));
  return { cases, diagnostics: [] };
}

function workflowOf({ workflow }: Root, place: Place): { workflow?: Workflow; diagnostics: Diagnostic[] } {
  const sibling = place.source.file.replace(TEST_ENDING, "$1");
  try {
    return loadWorkflow(workflow ?? otherEndings(sibling)[0] ?? sibling, { cwd: dirname(sibling), asWritten: true });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const hint = 'give the workflow\'s path from this file as "workflow"';
    return { diagnostics: [place.at("workflow").error("missing-file", error.message, hint)] };
  }
}

function caseOf(own: WrittenCase, shared: Root, replies: JsonObject, place: Place, workflow: Workflow): TestCase {
  const { fixture, approve = true, timeout } = { ...shared, ...own };
  const inputsOf = (given: object = {}): JsonObject =>
    mapValues(given as JsonObject, (_, name) => valueFor(workflow.inputs[name]?.type, given, name));
  return {
    name: own.name,
    place,
    workflow,
    folder: typeof fixture === "string" ? beside(place, fixture) : undefined,
    files: { ...(isObject(fixture) && fixture), ...own.files } as JsonObject,
    commits: (own.commits ?? []) as JsonObject[],
    inputs: { ...inputsOf(shared.inputs), ...inputsOf(own.inputs) },
    env: { ...textMap(shared.env), ...textMap(own.env) },
    // Even an empty script stands in for every agent.
    script: { steps: { ...replies, ...repliesOf(own, place) } },
    approve,
    answers: new Map(Object.entries(own.answers ?? {}).map(([step, texts]) => [step, [texts].flat().map(String)])),
    concurrency: own.concurrency,
    bestOf: own.bestOf,
    allowRedBase: own.allowRedBase,
    knownFailures: own.knownFailures,
    timeout: parseDuration(timeout ?? "") ?? DEFAULT_TIMEOUT,
    expect: own.expect as Expected,
  };
}

function repliesOf({ script }: Root | WrittenCase, place: Place): JsonObject {
  if (script === undefined) return {};
  const loaded =
    typeof script === "string" ? loadScript(beside(place, script)) : checkScript(script as Json, place.at("script"));
  return (loaded as { steps: JsonObject }).steps;
}

function caseFaults(written: WrittenCase, place: Place, workflow: Workflow | undefined): Diagnostic[] {
  return [
    ...setupFaults(written, place, workflow),
    ...pathFaults(written.files, place.at("files")),
    ...(written.commits ?? []).flatMap((files, index) => pathFaults(files, place.at("commits", index))),
    ...pathFaults(written.expect.files, place.at("expect", "files")),
    ...emptyExpectations(written.expect as JsonObject, place.at("expect")),
  ];
}

function setupFaults({ fixture, inputs }: Root | WrittenCase, place: Place, workflow?: Workflow): Diagnostic[] {
  const faults = typeof fixture === "string" ? [] : pathFaults(fixture, place.at("fixture"));
  if (typeof fixture === "string" && !isFolder(beside(place, fixture))) {
    const hint = "a fixture's path is relative to the test file";
    faults.push(place.at("fixture").error("missing-file", `there is no folder ${fixture}`, hint));
  }
  for (const name of Object.keys(inputs ?? {})) {
    if (!workflow || Object.hasOwn(workflow.inputs, name)) continue;
    const hint = nameHint(name, Object.keys(workflow.inputs), "this workflow takes no inputs");
    faults.push(place.at("inputs").key(name).error("unknown-input", `unknown input "${name}"`, hint));
  }
  return faults;
}

function pathFaults(files: object | undefined, place: Place): Diagnostic[] {
  const hint = "write it from the repository's root, like src/a.js";
  return Object.keys(files ?? {})
    .filter((path) => path !== posix.normalize(path) || /^\/|\/$|(^|\/)(\.\.?|\.git)(\/|$)/i.test(path))
    .map((path) => place.key(path).error("invalid-value", `"${path}" is not a plain path in the repository`, hint));
}

/** An empty mapping would pass whatever happened. In an output it is a value like any other. */
function emptyExpectations(expected: Json, place: Place, depth = 0): Diagnostic[] {
  if (!isObject(expected)) return [];
  const entries = Object.entries(expected).filter(([key]) => !key.startsWith("x-") || depth % 2 === 1);
  if (entries.length === 0)
    return [place.error("invalid-value", "this expects nothing", "say what must be true, such as status: succeeded")];
  return entries.flatMap(([key, value]) => {
    const isOutput = (depth === 0 && key === "outputs") || (depth === 2 && key === "output");
    return isOutput && (depth > 0 || Object.keys(value ?? {}).length > 0)
      ? []
      : emptyExpectations(value, place.at(key), depth + 1);
  });
}
