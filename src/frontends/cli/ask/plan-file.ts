// A planner's tasks as a file that a person edits.

import { stringify } from "yaml";
import { messageOf, UserError } from "../../../model/errors.ts";
import type { Json } from "../../../model/json.ts";
import { oneLine } from "../../../model/text.ts";
import type { PlannedTask } from "../../../model/workflow.ts";
import { readText } from "../../../system/process/text-file.ts";
import { parseYaml } from "../../../workflow/definition/read-yaml.ts";

export function planAsYaml(tasks: PlannedTask[]): string {
  return stringify({ tasks }, { aliasDuplicateObjects: false, lineWidth: 0 });
}

export function readPlan(file: string): Json {
  let text: string;
  try {
    text = readText(file);
  } catch (error) {
    throw new UserError(
      `cannot read the plan: ${messageOf(error)}`,
      "get one to edit: crew approve-plan --print-plan > plan.yaml",
    );
  }
  return parsePlan(file, text);
}

export function parsePlan(name: string, text: string): Json {
  const { value, diagnostics } = parseYaml(name, text);
  const [fault] = diagnostics;
  if (fault) throw new UserError(`${oneLine(name)}:${fault.line}:${fault.column}: ${fault.message}`, fault.hint);
  return value ?? null;
}
