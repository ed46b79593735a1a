import { UserError } from "../../../model/errors.ts";
import { load } from "../../../service/definitions.ts";
import { continueDetached } from "../../../service/detach.ts";
import { listWorkflows } from "../../../service/load/load.ts";
import type { Site } from "../../../service/site.ts";
import { startRun } from "../../../service/start.ts";
import type { Launch } from "../../../views/dashboard/protocol.ts";
import { bindInputs, inputFromText } from "../../../workflow/definition/inputs.ts";

const SOURCE = "the form";

/** Starts a listed workflow, never one at a path from the request. */
export async function launch(site: Site, request: Launch): Promise<{ run: string; notices: string[] }> {
  const listed = listWorkflows(site.cwd).find(({ name }) => name === request.workflow);
  if (!listed) throw new UserError(`there is no workflow "${request.workflow}"`, "put it in workflows/");
  const definition = load(listed.file, site);
  const declared = definition.workflow.inputs;
  const typed = Object.entries(request.inputs).map(([name, text]) => [
    name,
    inputFromText(declared, name, text, SOURCE),
  ]);
  const readInputs = () => bindInputs(declared, Object.fromEntries(typed), SOURCE);
  const { id, notices } = await startRun(site, definition, request, { readInputs });
  await continueDetached(site, id);
  return { run: id, notices };
}
