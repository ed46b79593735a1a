import type { Command } from "commander";
import { type ExportOptions, exportRun } from "../../../delivery/export.ts";
import { UserError } from "../../../model/errors.ts";
import { formatBytes } from "../../../model/text.ts";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { openSite } from "../../../runs/store/site.ts";
import { addJsonOption, RUN_HELP } from "../options.ts";
import { printJson, tell } from "../print.ts";

export function define(command: Command): void {
  command
    .argument("[run]", RUN_HELP)
    .requiredOption("-o, --output <file>", "the file to write")
    .option("--thin", "leave out the base commit's files; the other clone must have that commit")
    .option("--include-dirty", "export a run that started from uncommitted work, and that work with it");
  addJsonOption(command).action(async (name: string | undefined, flags: ExportOptions & { json?: boolean }) => {
    if (flags.output === "-") throw new UserError("an export does not go to stdout", "give --output a file's path");
    const site = openSite();
    const exported = await exportRun(site, resolveRun(site, name), flags);
    const { run, bytes, notices } = exported;
    const summary = [`Exported run ${run} to ${flags.output} (${formatBytes(bytes)}).`, ...notices].join("\n");
    tell(summary, flags);
    if (flags.json) printJson(exported);
  });
}
