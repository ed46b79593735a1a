import { resolve } from "node:path";
import { childrenOf } from "../core/state/nodes.ts";
import { registeredProviders } from "../jobs/agents/registry.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import { UserError } from "../model/errors.ts";
import type { Step } from "../model/workflow.ts";
import { StoredRun } from "../runs/store/stored.ts";
import { countFaults } from "../workflow/lint/format-text.ts";
import { hasErrors } from "../workflow/lint/lint.ts";
import { DefinitionError, faultsText } from "./definitions.ts";
import { loadAddedSteps } from "./load/load.ts";
import type { Site } from "./site.ts";

/** Lints steps against the run that they are to join. Throws a DefinitionError if they have errors. */
export function readAddedSteps(
  site: Site,
  id: string,
  { yaml, file }: { yaml?: string; file?: string },
): { steps: Step[]; warnings: Diagnostic[] } {
  if ((yaml === undefined) === (file === undefined))
    throw new UserError('a request to add needs either a "yaml" or a "file"');
  const { root, manifest } = new StoredRun(site, id).state;
  // The run's top-level steps, as a workflow would declare them.
  const existing = childrenOf(root).map(({ step }) =>
    step.kind === "each" ? { ...step.each, id: step.id, dependsOn: step.dependsOn, forEach: step.items } : step,
  );
  const source = { file: resolve(site.cwd, file ?? "steps.yaml"), text: yaml };
  const { steps, diagnostics } = loadAddedSteps(source, manifest.workflow, existing, registeredProviders());
  if (!hasErrors(diagnostics)) return { steps, warnings: diagnostics };
  const message = `${file ? `${file} has` : "these steps have"} ${countFaults(diagnostics)}, so nothing was added`;
  throw new DefinitionError(message, faultsText(diagnostics, site.cwd), diagnostics);
}
