import type { Command } from "commander";
import { openSite } from "../../../runs/store/site.ts";
import { submit } from "../../../runs/store/submit.ts";
import { addRequestOptions, type RequestFlags, RUN_HELP } from "../options.ts";
import { goOn } from "../request.ts";
import { runAndStep } from "../target.ts";

export function define(command: Command): void {
  command.argument("[run]", RUN_HELP).argument("[step]", "only this step and those that it held up (default: all)");
  addRequestOptions(command).action(
    async (first: string | undefined, second: string | undefined, flags: RequestFlags) => {
      const site = openSite();
      const { id, step } = runAndStep(site, first, second);
      const { live } = await submit(site, id, { kind: "retry", step });
      await goOn(site, id, live, `Requeued ${step ?? "what did not pass"} in run ${id}.`, { ...flags, explicit: true });
    },
  );
}
