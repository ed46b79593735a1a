import type { Command } from "commander";
import { resolveSteered } from "../../../service/find.ts";
import { openSite } from "../../../service/site.ts";
import { addJsonOption } from "../options.ts";
import { steer } from "../request.ts";
import { takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(command, { step: "the step to start first among those that are ready" });
  addJsonOption(command).action(async () => {
    const { run, step } = read();
    const site = openSite();
    const done = `Whenever ${step} is ready and waits for a slot, it goes first.`;
    await steer(site, resolveSteered(site, run), { kind: "prioritize", step }, done, command.opts());
  });
}
