import { availableParallelism } from "node:os";
import type { Command } from "commander";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import { UserError } from "../../../model/errors.ts";
import { EXIT_CODES } from "../../../model/run.ts";
import { formatDuration, inert, oneLine, plural } from "../../../model/text.ts";
import { requireGit } from "../../../system/git/repository.ts";
import { countFaults, shownPath } from "../../../workflow/lint/format-text.ts";
import { showDiagnostics } from "../load-workflow.ts";
import { wholeNumber } from "../options.ts";
import { note, print, printJson } from "../print.ts";
import { STOP_SIGNALS } from "../signals.ts";
import { findTests } from "../test/find.ts";
import { readTests, type TestCase } from "../test/read.ts";
import { type CaseResult, runCase } from "../test/run-case.ts";

interface TestOptions {
  case?: string;
  concurrency: number;
  keep?: boolean;
  json?: boolean;
}

interface Report extends CaseResult {
  file: string;
  name: string;
  ok: boolean;
  ms: number;
}

export function define(command: Command): void {
  command
    .argument("[path...]", "test files, folders or workflows (default: workflows/)")
    .option("--case <text>", "run only the cases whose name holds this text")
    .option("--concurrency <n>", "cases at a time", wholeNumber, Math.min(8, availableParallelism() + 1))
    .option("--keep", "keep the repository of each case that fails")
    .option("--json", "print the results as JSON")
    .action(test);
}

async function test(paths: string[], options: TestOptions): Promise<void> {
  const cases = chooseCases(paths, options);
  await requireGit(process.env);
  const say = options.json ? note : print;
  const interrupt = new AbortController();
  for (const signal of STOP_SIGNALS) process.once(signal, () => interrupt.abort());

  const reports: Report[] = [];
  const queue = cases.entries();
  const work = async (): Promise<void> => {
    for (const [index, each] of queue) {
      const started = Date.now();
      const result = await runCase(each, options.keep ?? false, interrupt.signal);
      if (interrupt.signal.aborted) return;
      const file = shownPath(each.place.source.file, process.cwd());
      const report = { file, name: each.name, ok: result.failures.length === 0, ms: Date.now() - started, ...result };
      reports[index] = report;
      say(`${report.ok ? "ok  " : "FAIL"} ${titleOf(report)} (${formatDuration(report.ms)})`);
    }
  };
  await Promise.all(Array.from({ length: Math.min(options.concurrency, cases.length) }, work));
  if (interrupt.signal.aborted) throw new UserError("the tests were interrupted", undefined, EXIT_CODES.cancelled);

  const failed = reports.filter(({ ok }) => !ok);
  const passed = reports.length - failed.length;
  for (const report of failed) {
    const kept = report.folder ? `Look at its run: cd ${inert(report.folder)} && crew status\n` : "";
    say(`\nFAIL ${titleOf(report)}\n${showDiagnostics(report.failures)}${kept}`);
  }
  const advice = options.keep ? "" : " Add --keep to look at their runs.";
  say(
    failed.length > 0 ? `\n${failed.length} failed, ${passed} passed.${advice}` : `${plural(passed, "case")} passed.`,
  );
  if (options.json) {
    const shown = reports.map((report) => ({ ...report, failures: withShownPaths(report.failures) }));
    printJson({ ok: failed.length === 0, passed, failed: failed.length, cases: shown, diagnostics: [] });
  }
  process.exitCode = failed.length > 0 ? 1 : 0;
}

function chooseCases(paths: string[], options: TestOptions): TestCase[] {
  const files = findTests(paths, process.cwd()).map(readTests);
  const diagnostics = files.flatMap((file) => file.diagnostics);
  if (diagnostics.length > 0) {
    note(showDiagnostics(diagnostics));
    if (options.json)
      printJson({ ok: false, passed: 0, failed: 0, cases: [], diagnostics: withShownPaths(diagnostics) });
    throw new UserError(`the tests have ${countFaults(diagnostics)}, so nothing ran`);
  }
  const cases = files.flatMap((file) => file.cases).filter(({ name }) => name.includes(options.case ?? ""));
  if (cases.length === 0) throw new UserError(`no case has "${options.case}" in its name`, "check --case");
  return cases;
}

function titleOf({ file, name }: Report): string {
  return oneLine(`${file}: ${name}`, 400);
}

function withShownPaths(diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.map((each) => ({ ...each, file: shownPath(each.file, process.cwd()) }));
}
