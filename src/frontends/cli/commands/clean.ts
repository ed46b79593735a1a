import { type Command, InvalidArgumentError } from "commander";
import { UserError } from "../../../model/errors.ts";
import { EXIT_CODES } from "../../../model/run.ts";
import { formatBytes, plural } from "../../../model/text.ts";
import { type Kept, planCleaning, type Removal } from "../../../service/clean.ts";
import { openSite } from "../../../service/site.ts";
import { joined, table } from "../../../views/text.ts";
import { parseDuration } from "../../../workflow/definition/duration.ts";
import { canAsk, put } from "../ask/terminal.ts";
import { addJsonOption } from "../options.ts";
import { printJson, tell } from "../print.ts";

interface Flags {
  olderThan?: number;
  force?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[runs...]", "only these runs (default: merged runs, idle checkouts and scratch files)")
    .option("--older-than <age>", "only what has not been used for this long, such as 12h or 30d", age)
    .option("--force", "also drop unmerged work, unfinished runs and edits that never landed")
    .option("-n, --dry-run", "show what would go, and remove nothing")
    .option("-y, --yes", "do not ask at a terminal");
  addJsonOption(command).action(clean);
}

async function clean(names: string[], { olderThan, force, dryRun, yes, json }: Flags): Promise<void> {
  const { runs, removals, kept, carryOut } = await planCleaning(openSite(), names, { olderThan, force });
  const say = (text: string): void => tell(text, { json });
  if (kept.length > 0) say(keptText(kept));
  say(removals.length > 0 ? removalText(removals, dryRun) : "There is nothing to remove.");

  if (removals.length > 0 && !dryRun && !yes && canAsk()) {
    const { confirm } = await import("@inquirer/prompts");
    const agreed = await put(confirm, { message: "Remove these?", default: false });
    if (!agreed) throw new UserError("nothing was removed", undefined, EXIT_CODES.cancelled);
  }
  const removed = dryRun ? removals : await carryOut();
  const bytes = removed.reduce((sum, each) => sum + each.bytes, 0);
  const skipped = removals.length - removed.length;
  if (skipped > 0) say(`Left ${plural(skipped, "item")} that came into use meanwhile.`);
  if (removed.length > 0) say(`${dryRun ? "That would free" : "Freed"} ${formatBytes(bytes)}.`);
  if (json) printJson({ dryRun: Boolean(dryRun), removed, kept, bytes });
  const refused = runs?.some((id) => kept.some(({ run }) => run === id) && !removed.some(({ name }) => name === id));
  if (refused && !dryRun) process.exitCode = 2;
}

function keptText(kept: Kept[]): string {
  const lines = kept.flatMap(({ run, reason, refs }) => [
    `  run ${run}: ${reason}`,
    ...refs.map((ref) => `    ${ref}`),
  ]);
  const how = kept.some(({ forceable }) => forceable) ? " (--force drops all that is not in use)" : "";
  return [`Keeping${how}:`, ...lines].join("\n");
}

function removalText(removals: Removal[], dryRun: boolean | undefined): string {
  const rows = removals.map(({ kind, name, bytes, refs = [], loses }) => {
    const branches = refs.filter((ref) => ref.startsWith("refs/heads/")).length;
    const along = joined([
      branches > 0 && "its branch",
      refs.length > branches && plural(refs.length - branches, "ref"),
    ]);
    return [kind, formatBytes(bytes), joined([name, along && `with ${along}`, loses && `although ${loses}`], " ")];
  });
  return [dryRun ? "Would remove:" : "Removing:", ...table(rows).map((line) => `  ${line}`)].join("\n");
}

/** Days are read here, because a timeout's duration ends at 24 of them. */
function age(text: string): number {
  const [, days = "0", rest] = /^(?:(\d+)d)?(.*)$/s.exec(text) ?? [];
  const ms = parseDuration(rest || "0");
  if (!text || ms === undefined || ms > 24 * 86_400_000) throw new InvalidArgumentError("Give an age like 12h or 30d.");
  return Number(days) * 86_400_000 + ms;
}
