import type { Command } from "commander";
import { openSite } from "../../../runs/store/site.ts";
import { submit } from "../../../runs/store/submit.ts";
import { confirm } from "../ask/confirm.ts";
import { addJsonOption, RUN_HELP } from "../options.ts";
import { resolveSteered } from "../target.ts";

export function define(command: Command): void {
  command.argument("[run]", RUN_HELP);
  addJsonOption(command).action(async (name: string | undefined, flags: { json?: boolean }) => {
    const site = openSite();
    const id = resolveSteered(site, name);
    await submit(site, id, { kind: "pause" });
    const message = `Run ${id} is paused: what is running finishes, and no step starts. To go on: crew resume ${id}`;
    confirm(site, id, message, flags);
  });
}
