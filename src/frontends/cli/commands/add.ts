import type { Command } from "commander";
import { UserError } from "../../../model/errors.ts";
import { listSome } from "../../../model/text.ts";
import { loadAddedSteps } from "../../../runs/load/load.ts";
import { openSite } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { topSteps } from "../../../runs/store/top-steps.ts";
import { countFaults } from "../../../workflow/lint/format-text.ts";
import { hasErrors } from "../../../workflow/lint/lint.ts";
import { showDiagnostics } from "../load-workflow.ts";
import { addJsonOption } from "../options.ts";
import { note } from "../print.ts";
import { steer } from "../request.ts";
import { resolveSteered, takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(command, { file: "YAML with a list of steps, which may depend on the run's own" });
  addJsonOption(command).action(async () => {
    const { run, file } = read();
    const site = openSite();
    const id = resolveSteered(site, run);
    const { state } = new StoredRun(site, id);
    const { steps, diagnostics } = loadAddedSteps({ file }, state.manifest.workflow, topSteps(state));
    if (diagnostics.length > 0) note(showDiagnostics(diagnostics));
    if (hasErrors(diagnostics))
      throw new UserError(`${file} has ${countFaults(diagnostics)}, so nothing was added`, "mend it and try again");
    const done = `Added to run ${id}: ${listSome(steps.map((step) => step.id))}`;
    await steer(site, id, { kind: "add", steps }, done, command.opts());
  });
}
