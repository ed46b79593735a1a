import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { type Command, Option } from "commander";
import { messageOf, UserError } from "../../../model/errors.ts";
import { inert } from "../../../model/text.ts";
import { REPORT_FORMATS, type ReportFormat, reportRun } from "../../../service/report.ts";
import { openSite } from "../../../service/site.ts";
import { RUN_HELP, refuseTwoFormats, wholeNumber } from "../options.ts";
import { note, print } from "../print.ts";

interface Flags {
  format?: ReportFormat;
  output?: string;
  maxBytes?: number;
  json?: boolean;
}

const ENDINGS: Record<string, ReportFormat> = { ".md": "markdown", ".json": "json", ".xml": "junit", ".html": "html" };
const MIN_BYTES = 500;

export function define(command: Command): void {
  const format = new Option("--format <format>", "by default what the ending of --output says, else text");
  command
    .argument("[run]", RUN_HELP)
    .addOption(format.choices(REPORT_FORMATS))
    .option("-o, --output <file>", "write the report to a file")
    .option("--max-bytes <n>", "the size that Markdown is shortened to (default: 65536)", wholeNumber)
    .option("--json", "print JSON on stdout, with --output too")
    .hook("preAction", refuseTwoFormats)
    .action(report);
}

async function report(name: string | undefined, { json, output, maxBytes, ...flags }: Flags): Promise<void> {
  const format = flags.format ?? (json ? "json" : ENDINGS[extname(output ?? "").toLowerCase()]) ?? "text";
  if (maxBytes !== undefined && (format !== "markdown" || maxBytes < MIN_BYTES))
    throw new UserError(`--max-bytes takes ${MIN_BYTES} or more, and goes with --format markdown`);
  const text = await reportRun(openSite(), name, format, { maxBytes });
  if (output === undefined || output === "-") return print(text);
  try {
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(output, text);
  } catch (error) {
    throw new UserError(`the report cannot be written to ${output}: ${messageOf(error)}`, "give --output another path");
  }
  note(inert(`Wrote ${output}`));
  if (json) print(text);
}
