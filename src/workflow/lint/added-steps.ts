import type { Diagnostic } from "../../model/diagnostic.ts";
import { isObject } from "../../model/json.ts";
import type { Step, Workflow } from "../../model/workflow.ts";
import { extentOf } from "../definition/extent.ts";
import { validate } from "../definition/generated/workflow.js";
import { Place, Source } from "../definition/place.ts";
import { parseYaml, validated } from "../definition/read-yaml.ts";
import type { Reader } from "../definition/reader.ts";
import { buildSteps } from "../definition/steps.ts";
import type { StepUnit, WorkflowUnit } from "../definition/units.ts";
import { includer } from "../definition/workflow.ts";
import { hasErrors, inOrder, lintTeam, lintWorkflow } from "./lint.ts";

export interface AddedSteps {
  /** Empty when there are errors. */
  steps: Step[];
  diagnostics: Diagnostic[];
}

/** Reads a list of steps, or `{ steps }`, and lints them as if they stood at the end of a running workflow. */
export function lintAddedSteps(
  text: string,
  file: string,
  workflow: Workflow,
  existing: Step[],
  reader: Reader,
  providers: string[],
): AddedSteps {
  const parsed = parseYaml(file, text);
  const { source } = parsed.place;
  if (isObject(parsed.value)) {
    for (const key of Object.keys(parsed.value).filter((each) => each !== "steps" && !each.startsWith("x-"))) {
      reader.report(parsed.place.key(key).error("unknown-key", `unknown key "${key}"`, "give only a list of steps"));
      delete parsed.value[key];
    }
  } else if (parsed.value !== undefined) {
    parsed.value = { steps: parsed.value };
    parsed.place = new Place(new Source(file, source.text, (path, focus) => source.offsetOf(path.slice(1), focus)));
  }
  const { value, diagnostics, place, size } = validated(parsed, validate);
  reader.report(diagnostics);
  reader.including.push(file);
  const added = buildSteps(reader, value?.steps, place.at("steps"), includer(reader));

  // The run's own files are gone, so a fault that the new steps cause in them is shown at the top of this one.
  const earlier = new Place(new Source("", ""));
  const standing = existing.map((step) => asUnit(step, earlier));
  const steps = [...standing, ...added];
  const unit: WorkflowUnit = {
    workflow,
    written: { steps: [], team: workflow.team && {} },
    place: earlier,
    team: workflow.team && { team: workflow.team, written: {}, place: earlier, inline: false },
    steps,
    gatePrompts: new Map(),
    extent: extentOf(steps, size),
  };
  const found = lintWorkflow(unit).flatMap((each) => {
    if (each.file !== "") return each;
    return each.severity === "error" ? { ...each, file } : [];
  });
  const all = inOrder([
    ...reader.diagnostics,
    ...found,
    ...reader.builtTeams.flatMap((team) => lintTeam(team, providers)),
  ]);
  return { steps: hasErrors(all) ? [] : added.map(({ step }) => step), diagnostics: all };
}

function asUnit(step: Step, place: Place, parent?: StepUnit): StepUnit {
  const unit: StepUnit = { step, written: { id: step.id }, place, parent, children: [], broken: false };
  if (step.kind === "steps") unit.children = step.steps.map((child) => asUnit(child, place, unit));
  return unit;
}
