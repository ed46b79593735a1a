import type { Command } from "commander";
import { readRun, readStep, resolveSteered } from "../../../service/find.ts";
import { openSite } from "../../../service/site.ts";
import { joined, shellWord } from "../../../views/text.ts";
import { addJsonOption } from "../options.ts";
import { steer } from "../request.ts";
import { takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(command, { step: "an agent step", text: "the message, in quotes" });
  addJsonOption(command).action(async () => {
    const { run, step, text } = read();
    const site = openSite();
    const id = resolveSteered(site, run);
    const { stage } = readStep(readRun(site, id), step);
    const target = `${id} ${shellWord(step)}`;
    const done = joined(
      [
        `The next attempt of ${step} will read your message.`,
        stage === "working" &&
          `The one under way will not, and may be the last. To start again: crew cancel ${target} && crew retry ${target}`,
      ],
      "\n",
    );
    await steer(site, id, { kind: "send", step, text }, done, command.opts());
  });
}
