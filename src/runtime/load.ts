import { Reader } from "../definition/reader.ts";
import { readWorkflow } from "../definition/workflow.ts";
import { lintWorkflow } from "../lint/lint.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { Workflow } from "../model/workflow.ts";
import { DISK, findDefinition } from "./definition-files.ts";

export { listWorkflows } from "./definition-files.ts";

export interface LoadOptions {
  cwd: string;
  /** Providers registered through the library, beside the built-in ones. */
  providers?: string[];
}

export interface Loaded {
  /** Undefined when there are errors. */
  workflow: Workflow | undefined;
  diagnostics: Diagnostic[];
  /** Every definition file that was read, and the programs of command agents. Absolute. */
  files: string[];
  /** Says so when another file stood in for the one that was named. */
  notice?: string;
}

/** Reads and lints a workflow, given its path or its name. */
export function loadWorkflow(fileOrName: string, options: LoadOptions): Loaded {
  const { file, notice } = findDefinition(fileOrName, options.cwd);
  const reader = new Reader(DISK);
  const unit = readWorkflow(reader, file);
  const diagnostics = [...reader.diagnostics, ...(unit ? lintWorkflow(unit) : [])];
  const failed = diagnostics.some(({ severity }) => severity === "error");
  return { workflow: failed ? undefined : unit?.workflow, diagnostics, files: [...reader.paths], notice };
}
