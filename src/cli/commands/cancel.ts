import type { Command } from "commander";
import { openSite } from "../../runtime/site.ts";
import { submit } from "../../runtime/submit.ts";
import { shellWord } from "../../views/text.ts";
import { addJsonOption, RUN_HELP } from "../run/options.ts";
import { confirm, untilStopped } from "../run/request.ts";
import { resolveSteered, runAndStep } from "../run/target.ts";

export function define(command: Command): void {
  command.argument("[run]", RUN_HELP).argument("[step]", "stop only this step; those that depend on it are blocked");
  addJsonOption(command).action(
    async (first: string | undefined, second: string | undefined, flags: { json?: boolean }) => {
      const site = await openSite();
      const { id, step } = runAndStep(site, first, second, { resolve: resolveSteered });
      const { live } = await submit(site, id, { kind: "cancel", step });
      if (step === undefined) {
        const { state } = await untilStopped(site, id);
        if (state.manifest.options.queue && state.running.size > 0) {
          // Workers go on when a run's process has died, and only one that drives the run can call them off.
          const { continueRun } = await import("../../api/continue.ts");
          await continueRun(site, id, { explicit: state.paused, signal: AbortSignal.abort() });
        }
        return confirm(
          site,
          id,
          `Run ${id} is cancelled, and its work is kept. To continue it: crew resume ${id}`,
          flags,
        );
      }
      if (!live) return confirm(site, id, `${step} will not run. Continue without it: crew resume ${id}`, flags);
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
