import type { Command } from "commander";
import { openSite } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { cancelRun, sendRequest } from "../../../service/steer.ts";
import { untilStopped } from "../../../service/stopped.ts";
import { shellWord } from "../../../views/text.ts";
import { confirm } from "../ask/confirm.ts";
import { addJsonOption, RUN_HELP } from "../options.ts";
import { whatNow } from "../request.ts";
import { resolveSteered, runAndStep } from "../target.ts";

export function define(command: Command): void {
  command
    .argument("[run]", RUN_HELP)
    .argument("[step]", "stop only this step, which blocks its dependents; or withdraw a failed one that you added");
  addJsonOption(command).action(
    async (first: string | undefined, second: string | undefined, flags: { json?: boolean }) => {
      const site = openSite();
      const { id, step } = runAndStep(site, first, second, { resolve: resolveSteered });
      if (step === undefined) {
        await cancelRun(site, id);
        return confirm(
          site,
          id,
          `Run ${id} is cancelled, and its work is kept. To continue it: crew resume ${id}`,
          flags,
        );
      }
      const ended = new StoredRun(site, id).state.nodes.get(step)?.phase.name === "ended";
      const { live } = await sendRequest(site, id, { kind: "cancel", step });
      if (ended) return confirm(site, id, `${step} is withdrawn.\n${whatNow(id, live)}`, flags);
      if (!live)
        return confirm(site, id, `${step} will not run. To let the other steps go on: crew resume ${id}`, flags);
      const { state } = await untilStopped(
        site,
        id,
        ({ nodes }) => (nodes.get(step)?.phase.name ?? "ended") === "ended",
      );
      const phase = state.nodes.get(step)?.phase;
      const message =
        phase?.name === "ended" && phase.status !== "cancelled"
          ? `${step} ended before it could be cancelled: ${phase.status}`
          : `${step} is cancelled. To run it after all: crew retry ${id} ${shellWord(step)}`;
      confirm(site, id, message, flags);
    },
  );
}
