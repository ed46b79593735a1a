import type { Command } from "commander";
import { countFaults } from "../../lint/format-text.ts";
import { hasErrors } from "../../lint/lint.ts";
import { UserError } from "../../model/errors.ts";
import { listSome } from "../../model/text.ts";
import { loadAddedSteps } from "../../runtime/load.ts";
import { openSite } from "../../runtime/site.ts";
import { StoredRun } from "../../runtime/stored.ts";
import { topSteps } from "../../runtime/top-steps.ts";
import { showDiagnostics } from "../load-workflow.ts";
import { note } from "../print.ts";
import { addJsonOption } from "../run/options.ts";
import { steer } from "../run/request.ts";
import { resolveSteered, takeOptionalRun } from "../run/target.ts";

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
