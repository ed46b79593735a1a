import type { Command } from "commander";
import { reviseRun } from "../../../delivery/revise.ts";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { openSite } from "../../../runs/store/site.ts";
import { addRequestOptions, type RequestFlags } from "../options.ts";
import { goOn } from "../request.ts";
import { takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const given = takeOptionalRun(command, { text: "what should be changed" });
  command.option("--role <name>", "who does it (default: the repair role, or else the first that may write)");
  addRequestOptions(command).action(async () => {
    const { run, text } = given();
    const flags = command.opts<RequestFlags & { role?: string }>();
    const site = openSite();
    const id = resolveRun(site, run);
    const { live, merging } = await reviseRun(site, id, text, { role: flags.role });
    const along = merging ? `, with ${merging} merged in` : "";
    await goOn(site, id, live, `Asked for changes to run ${id}${along}.`, { ...flags, explicit: true });
  });
}
