import type { Command } from "commander";
import { UserError } from "../../../model/errors.ts";
import { openSite } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { joined, shellWord } from "../../../views/text.ts";
import { addJsonOption } from "../options.ts";
import { steer } from "../request.ts";
import { resolveSteered, takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(command, { step: "an agent step", text: "the message, in quotes" });
  addJsonOption(command).action(async () => {
    const { run, step, text } = read();
    if (!text.trim()) throw new UserError("the message is empty", "say what the agent should know");
    const site = openSite();
    const id = resolveSteered(site, run);
    const phase = new StoredRun(site, id).state.nodes.get(step)?.phase.name;
    const target = `${id} ${shellWord(step)}`;
    const done = joined(
      [
        `The next attempt of ${step} will read your message.`,
        phase === "running" &&
          `The one under way will not, and may be the last. To start again: crew cancel ${target} && crew retry ${target}`,
      ],
      "\n",
    );
    await steer(site, id, { kind: "send", step, text }, done, command.opts());
  });
}
