import { existsSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { messageOf, UserError } from "../../../model/errors.ts";
import { inert } from "../../../model/text.ts";
import { hasAgentCli } from "../../../service/doctor.ts";
import { repositoryRoot } from "../../../service/load/definition-files.ts";
import { formatterAt, projectAt } from "../../../service/load/project.ts";
import { NO_TESTS } from "../../../workflow/definition/inputs.ts";
import { SCHEMAS, starterFiles } from "../init/starter-files.ts";
import { note, print, printJson } from "../print.ts";

interface Outcome {
  root: string;
  test: string | null;
  format: string | null;
  written: string[];
  /** Already there, and left as they are. */
  kept: string[];
}

export function define(command: Command): void {
  command
    .option("--test <command>", "the command that checks the project (default: detected)")
    .option("--json", "print what was written as JSON")
    .action(init);
}

function init(options: { test?: string; json?: boolean }): void {
  if (options.test?.trim() === "") throw new UserError("--test is empty", 'give a command, such as --test "make test"');
  const project = projectAt(process.cwd());
  const root = join(repositoryRoot(process.cwd()), project.folder);
  const test = options.test ?? project.test;
  const format = formatterAt(process.cwd(), project);
  const outcome: Outcome = { root, test: test ?? null, format: format ?? null, written: [], kept: [] };
  for (const [path, text] of starterFiles({ test, format }))
    outcome[writeNew(join(root, path), text) ? "written" : "kept"].push(path);
  if (options.json) printJson(outcome);
  else print(inert(describe(outcome)));
  if (options.test !== undefined && outcome.kept.some((path) => /^workflows\/[\w-]+\.yaml$/.test(path)))
    note('--test applies only to new files. In the workflows that were already there, edit the "test" input.');
}

function writeNew(file: string, text: string): boolean {
  try {
    // A new implement.yaml would hide the user's implement.yml.
    if ([file, file.replace(/\.yaml$/, ".yml")].some((each) => lstatSync(each, { throwIfNoEntry: false })))
      return false;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${messageOf(error)}`, "put that right, and run `crew init` again");
  }
}

function describe({ root, test, format, written, kept }: Outcome): string {
  const list = (title: string, paths: string[]): string[] => {
    const shown = new Set(paths.map((path) => (path.startsWith(SCHEMAS) ? `${SCHEMAS}/ (for your editor)` : path)));
    return shown.size > 0 ? [title, ...[...shown].map((path) => `  ${path}`), ""] : [];
  };
  const fresh = written.includes("workflows/implement.yaml");
  const top = repositoryRoot(root);
  const aboutTest = test
    ? `Work is checked with: ${test}\n${top === root ? "" : `That starts in ${top}, as every command does.\n`}To change that, edit the "test" input in workflows/.`
    : `No test command was found, so a run needs -i test=COMMAND until there is one.\n${NO_TESTS}.`;
  const next = [
    !existsSync(join(top, ".git")) && 'git init && git add -A && git commit -m "First commit"',
    !hasAgentCli() && "crew doctor    # no agent CLI is installed yet",
    `crew run implement "what to build"${fresh && !test ? ' -i test="your test command"' : ""}`,
  ];
  return [
    ...list(`Wrote in ${root}:`, written),
    ...list("Already there, and left alone:", kept),
    ...(fresh ? [aboutTest, ""] : []),
    ...(fresh && format
      ? [`Work is formatted with: ${format}\nTo change that, edit the "format" input in workflows/.`, ""]
      : []),
    "Next:",
    ...next.flatMap((line) => (line ? `  ${line}` : [])),
  ].join("\n");
}
