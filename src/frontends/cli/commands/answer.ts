import type { Command } from "commander";
import { resolveAsking } from "../../../service/find.ts";
import { openSite } from "../../../service/site.ts";
import { addRequestOptions, type RequestFlags, WAITING_RUN_HELP } from "../options.ts";
import { steer } from "../request.ts";
import { takeOptionalRun } from "../target.ts";

export function define(command: Command): void {
  const read = takeOptionalRun(
    command,
    { step: "the step that asks", text: "the answer, in quotes" },
    WAITING_RUN_HELP,
  );
  addRequestOptions(command).action(async () => {
    const { run, step, text } = read();
    const site = openSite();
    const id = resolveAsking(site, run, step);
    await steer(site, id, { kind: "answer", step, text }, `Answered ${step}.`, command.opts<RequestFlags>());
  });
}
