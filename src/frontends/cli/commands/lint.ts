import { relative } from "node:path";
import { type Command, Option } from "commander";
import { version } from "../../../../package.json";
import { plural } from "../../../model/text.ts";
import { repositoryRoot } from "../../../service/load/definition-files.ts";
import { lintFiles } from "../../../service/load/load.ts";
import { formatGithub, formatSarif } from "../../../workflow/lint/format-ci.ts";
import { countFaults, shownPath } from "../../../workflow/lint/format-text.ts";
import { hasErrors } from "../../../workflow/lint/lint.ts";
import { showDiagnostics } from "../load-workflow.ts";
import { refuseTwoFormats } from "../options.ts";
import { note, print, printJson } from "../print.ts";

interface LintOptions {
  format: "text" | "json" | "github" | "sarif";
  json?: boolean;
  strict?: boolean;
}

export function define(command: Command): void {
  const formats = ["text", "json", "github", "sarif"];
  command
    .argument("[path...]", "files, folders or workflow names (default: workflows/ and teams/)")
    .addOption(new Option("--format <format>", "how to print the faults").choices(formats).default("text"))
    .addOption(new Option("--json", "short for --format json").implies({ format: "json" }))
    .option("--strict", "exit 2 for warnings too")
    .hook("preAction", refuseTwoFormats)
    .action(lint);
}

function lint(paths: string[], { format, strict }: LintOptions): void {
  const cwd = process.cwd();
  const { diagnostics, files, notices } = lintFiles(paths, { cwd });
  for (const notice of notices) note(notice);
  const ok = strict ? diagnostics.length === 0 : !hasErrors(diagnostics);
  process.exitCode = ok ? 0 : 2;
  const root = repositoryRoot(cwd);
  const fromRoot = (file: string): string => (file.startsWith(`${root}/`) ? relative(root, file) : file);
  if (format === "json") {
    const shown = diagnostics.map((each) => ({ ...each, file: shownPath(each.file, cwd) }));
    printJson({ ok, files: files.map((file) => shownPath(file, cwd)), diagnostics: shown });
  } else if (format === "sarif") printJson(formatSarif(diagnostics, fromRoot, version));
  else if (format === "github") print(formatGithub(diagnostics, fromRoot));
  else {
    const summary = `${countFaults(diagnostics) || "No faults"} in ${plural(files.length, "file")}.`;
    print(diagnostics.length > 0 ? `${showDiagnostics(diagnostics)}\n${summary}` : summary);
  }
}
