import type { Command } from "commander";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { openSite } from "../../../runs/store/site.ts";
import { submit } from "../../../runs/store/submit.ts";
import { addRequestOptions, type RequestFlags, WAITING_RUN_HELP } from "../options.ts";
import { goOn } from "../request.ts";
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
    const id = resolveRun(site, run, {
      what: "that answer",
      test: ({ nodes, rejected }) => !rejected && nodes.get(step)?.phase.name === "asking",
    });
    const { live } = await submit(site, id, { kind: "answer", step, text });
    await goOn(site, id, live, `Answered ${step}.`, command.opts<RequestFlags>());
  });
}
