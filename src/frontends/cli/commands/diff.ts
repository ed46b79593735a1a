import { type Command, Option } from "commander";
import { UserError } from "../../../model/errors.ts";
import { inert } from "../../../model/text.ts";
import { type Span, spanOf } from "../../../runs/store/changes.ts";
import { openSite } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { isDriven } from "../../../service/stopped.ts";
import { changesBetween, plainDiff } from "../../../system/git/commits.ts";
import { lineCounts } from "../../../system/git/line-counts.ts";
import type { Repository } from "../../../system/git/repository.ts";
import { comparisons } from "../../../system/git/submodules.ts";
import type { Tone } from "../../../views/text.ts";
import { addJsonOption, RUN_HELP } from "../options.ts";
import { note, print, printBytes, printJson } from "../print.ts";
import { runAndStep } from "../target.ts";
import { painter } from "../text/style.ts";

interface Flags {
  stat?: boolean;
  nameOnly?: boolean;
  json?: boolean;
}

const PATCH = ["-p", "-M", "--binary"];
const TONES: [start: string, Tone][] = [
  ["diff --git", "bold"],
  ["+", "green"],
  ["-", "red"],
  ["@@", "cyan"],
];

export function define(command: Command): void {
  command
    .argument("[run]", RUN_HELP)
    .argument("[step]", "only what this step changed, also if it never landed")
    .option("--stat", "count the changed lines of each file")
    .addOption(new Option("--name-only", "list the changed files").conflicts("stat"));
  addJsonOption(command).action(diff);
}

async function diff(first: string | undefined, second: string | undefined, flags: Flags): Promise<void> {
  const site = openSite();
  const { repo } = site;
  const { id, step } = runAndStep(site, first, second);
  const { state } = new StoredRun(site, id);
  if (!repo || !state.manifest.git)
    throw new UserError(
      `run ${id} worked in place (isolation: none), so crew has no record of its changes`,
      "look at the files in the folder where it ran",
    );
  if (step !== undefined && state.running.size > 0 && !isDriven(site, id))
    await (await import("../../../jobs/workspace/pool.ts")).openPool(repo, site.home).rescue();
  const span = await spanOf(repo, state, step);
  if (!span.landed) note(inert(`This work of ${step} has not landed.`));
  if (flags.json) {
    const patch = flags.stat || flags.nameOnly ? undefined : `${await compare(repo, span, PATCH)}`;
    return printJson({ run: id, step: step ?? null, ...span, files: await filesOf(repo, span), patch });
  }

  const { stdout } = process;
  const brief = flags.stat ? [`--stat=${stdout.columns ?? 120}`, "-M"] : flags.nameOnly && ["--name-only"];
  const output = await compare(repo, span, brief || (stdout.isTTY ? ["-p", "-M"] : PATCH));
  if (output.length === 0)
    note(inert(`${step ?? `Run ${id}`} has ${state.ended ? "changed no file" : "no finished changes so far"}.`));
  else if (!stdout.isTTY) printBytes(output);
  else print(brief ? inert(`${output}`) : coloured(inert(`${output}`)));
}

async function compare(repo: Repository, { from, to }: Span, format: string[]): Promise<Buffer> {
  const parts = (await comparisons(repo, from, to)).map((each) =>
    plainDiff(each, format.includes("-p") ? format : [...format, `--line-prefix=${each.prefix}`]),
  );
  return Buffer.concat(await Promise.all(parts));
}

/** The counts of a binary file are null. */
async function filesOf(repo: Repository, span: Span): Promise<object[]> {
  const counts = new Map((await lineCounts(repo, span.from, span.to, false)).map((file) => [file.path, file]));
  return (await changesBetween(repo, span.from, span.to)).map((change) => ({ ...change, ...counts.get(change.path) }));
}

function coloured(patch: string): string {
  const paint = painter(process.stdout);
  return patch.replace(/^.+/gm, (line) => {
    const tone = TONES.find(([start]) => line.startsWith(start))?.[1];
    return tone ? paint(tone, line) : line;
  });
}
