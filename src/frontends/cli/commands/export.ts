import type { Command } from "commander";
import { formatBytes } from "../../../model/text.ts";
import { openSite } from "../../../service/site.ts";
import { type ExportOptions, exportTo } from "../../../service/transfer.ts";
import { addJsonOption, RUN_HELP } from "../options.ts";
import { printJson, tell } from "../print.ts";

export function define(command: Command): void {
  command
    .argument("[run]", RUN_HELP)
    .requiredOption("-o, --output <file>", "the file to write")
    .option("--thin", "leave out the base commit's files; the other clone must have that commit")
    .option("--include-dirty", "export a run that started from uncommitted work, and that work with it");
  addJsonOption(command).action(async (name: string | undefined, flags: ExportOptions & { json?: boolean }) => {
    const exported = await exportTo(openSite(), name, flags);
    tell(`Exported run ${exported.run} to ${flags.output} (${formatBytes(exported.bytes)}).`, flags);
    if (flags.json) printJson(exported);
  });
}
