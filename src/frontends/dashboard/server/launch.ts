import { messageOf, UserError } from "../../../model/errors.ts";
import type { Workflow } from "../../../model/workflow.ts";
import { createRun } from "../../../runs/create/create.ts";
import { listWorkflows, loadWorkflow } from "../../../runs/load/load.ts";
import type { Site } from "../../../runs/store/site.ts";
import { continueDetached } from "../../../service/detach.ts";
import type { Launch, WorkflowChoice } from "../../../views/dashboard/protocol.ts";
import { bindInputs, inputFromText } from "../../../workflow/definition/inputs.ts";
import { formatText } from "../../../workflow/lint/format-text.ts";

const SOURCE = "the form";

/** Starts a listed workflow, never one at a path from the request. */
export async function launch(site: Site, request: Launch): Promise<{ run: string; notices: string[] }> {
  const listed = listWorkflows(site.cwd).find(({ name }) => name === request.workflow);
  if (!listed) throw new UserError(`there is no workflow "${request.workflow}"`, "put it in workflows/");
  const { workflow, files } = load(site, listed.file);
  const typed = Object.entries(request.inputs).map(([name, text]) => [
    name,
    inputFromText(workflow.inputs, name, text, SOURCE),
  ]);
  const inputs = bindInputs(workflow.inputs, Object.fromEntries(typed), SOURCE);
  const { id, notices } = await createRun(site, { ...request, workflow, files, inputs });
  await continueDetached(site, id);
  return { run: id, notices };
}

export function workflowChoices(site: Site): WorkflowChoice[] {
  return listWorkflows(site.cwd).map(({ name, file, bundled }) => {
    try {
      const { description, inputs } = load(site, file).workflow;
      return { name, bundled, description, inputs };
    } catch (error) {
      return { name, bundled, inputs: {}, faults: messageOf(error) };
    }
  });
}

function load({ cwd }: Site, file: string): { workflow: Workflow; files: string[] } {
  const { workflow, files, diagnostics } = loadWorkflow(file, { cwd });
  if (!workflow) throw new UserError(formatText(diagnostics, cwd, () => []).trimEnd());
  return { workflow, files };
}
