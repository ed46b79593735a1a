import { extentFault } from "../definition/extent.ts";
import type { WorkflowUnit } from "../definition/units.ts";
import type { Diagnostic } from "../model/diagnostic.ts";

export function lintWorkflow(root: WorkflowUnit): Diagnostic[] {
  const fault = extentFault(root);
  return fault ? [fault] : [];
}
