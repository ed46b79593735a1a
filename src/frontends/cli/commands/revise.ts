import type { Command } from "commander";
import { resolveRun } from "../../../service/find.ts";
import { openSite } from "../../../service/site.ts";
import type { Sent } from "../../../service/steer.ts";
import { addRequestOptions, type RequestFlags } from "../options.ts";
import { steer } from "../request.ts";
import { takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const given = takeOptionalRun(command, { text: "what should be changed" });
  command.option("--role <name>", "who does it (default: the repair role, or else the first that may write)");
  addRequestOptions(command).action(async () => {
    const { run, text } = given();
    const flags = command.opts<RequestFlags & { role?: string }>();
    const site = openSite();
    const id = resolveRun(site, run);
    const done = ({ merging }: Sent): string =>
      `Asked for changes to run ${id}${merging ? `, with ${merging} merged in` : ""}.`;
    await steer(site, id, { kind: "revise", text, role: flags.role }, done, flags);
  });
}
