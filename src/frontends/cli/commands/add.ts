import type { Command } from "commander";
import { messageOf, UserError } from "../../../model/errors.ts";
import { listSome } from "../../../model/text.ts";
import { DefinitionError } from "../../../service/definitions.ts";
import { resolveSteered } from "../../../service/find.ts";
import { openSite } from "../../../service/site.ts";
import type { Sent } from "../../../service/steer.ts";
import { readText } from "../../../system/process/text-file.ts";
import { showDiagnostics } from "../load-workflow.ts";
import { addJsonOption } from "../options.ts";
import { note } from "../print.ts";
import { steer } from "../request.ts";
import { takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(command, {
    file: "YAML with a list of steps, which may depend on the run's own (- is stdin)",
  });
  addJsonOption(command).action(async () => {
    const { run, file } = read();
    const site = openSite();
    const id = resolveSteered(site, run);
    const done = ({ added }: Sent): string => {
      if (added?.warnings.length) note(showDiagnostics(added.warnings));
      return `Added to run ${id}: ${listSome(added?.ids ?? [])}`;
    };
    await steer(
      site,
      id,
      { kind: "add", ...(file === "-" ? { yaml: piped() } : { file }) },
      done,
      command.opts(),
    ).catch((error: unknown) => {
      if (!(error instanceof DefinitionError)) throw error;
      note(showDiagnostics(error.diagnostics));
      throw new UserError(error.message, "mend it and try again");
    });
  });
}

function piped(): string {
  try {
    return readText("-");
  } catch (error) {
    throw new UserError(`cannot read the steps: ${messageOf(error)}`, "pipe in UTF-8 text of up to 16 MB");
  }
}
