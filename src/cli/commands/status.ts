import type { Command } from "commander";
import { oneLine } from "../../model/text.ts";
import { resolveRun } from "../../runtime/resolve-run.ts";
import { openSite } from "../../runtime/site.ts";
import { StoredRun } from "../../runtime/stored.ts";
import { print, printJson } from "../print.ts";
import { endingOf } from "../run/ending.ts";
import { addJsonOption, RUN_HELP } from "../run/options.ts";
import { stepTable } from "../run/step-table.ts";
import { painter } from "../run/style.ts";

export function define(command: Command): void {
  command.argument("[run]", RUN_HELP).option("--all", "list every step of a large run");
  addJsonOption(command).action((name: string | undefined, flags: { json?: boolean; all?: boolean }) => {
    const site = openSite();
    const run = new StoredRun(site, resolveRun(site, name));
    const view = run.view();
    if (flags.json) return printJson(view);
    const paint = painter(process.stdout);
    const steps = stepTable(view, flags.all ?? false, paint);
    print(`${paint("bold", oneLine(view.workflow))}\n${steps}\n\n${endingOf(view, () => run, paint)}`);
  });
}
