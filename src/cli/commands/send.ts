import type { Command } from "commander";
import { UserError } from "../../model/errors.ts";
import { openSite } from "../../runtime/site.ts";
import { addJsonOption } from "../run/options.ts";
import { steer } from "../run/request.ts";
import { resolveSteered, takeOptionalRun } from "../run/target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(command, { step: "an agent step", text: "the message, in quotes" });
  addJsonOption(command).action(async () => {
    const { run, step, text } = read();
    if (!text.trim()) throw new UserError("the message is empty", "say what the agent should know");
    const site = openSite();
    const done = `The next attempt of ${step} will read your message.`;
    await steer(site, resolveSteered(site, run), { kind: "send", step, text }, done, command.opts());
  });
}
