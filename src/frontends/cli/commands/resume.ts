import { type Command, Option } from "commander";
import type { State } from "../../../core/state/state.ts";
import { UserError } from "../../../model/errors.ts";
import { listSome, oneLine } from "../../../model/text.ts";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { openSite } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { submit } from "../../../runs/store/submit.ts";
import { reportingToParent } from "../../../service/detach.ts";
import { isDriven } from "../../../service/stopped.ts";
import { confirm } from "../ask/confirm.ts";
import { attendRun, driveOrDetach } from "../attend.ts";
import { addDriveOptions, type DriveFlags, dollars, RUN_HELP, wholeNumber } from "../options.ts";
import { note } from "../print.ts";
import { whatNow } from "../request.ts";

interface Flags extends DriveFlags {
  budgetUsd?: number;
  budgetTokens?: number;
  queue?: string;
  background?: "explicit" | "implicit";
}

export function define(command: Command): void {
  command
    .argument("[run]", RUN_HELP)
    .option("--budget-usd <n>", "the run's new budget in dollars, counting what it has spent", dollars)
    .option("--budget-tokens <n>", "the run's new budget in tokens, counting what it has spent", wholeNumber)
    .option("--queue <url>", "for a run on workers: its Redis, with the password (default: CREW_QUEUE_URL)")
    .addOption(new Option("--background <how>").choices(["explicit", "implicit"]).hideHelp());
  addDriveOptions(command).action((name: string | undefined, flags: Flags) =>
    flags.background ? inBackground(name, flags) : resume(name, flags),
  );
}

async function resume(name: string | undefined, flags: Flags): Promise<void> {
  const site = openSite();
  const id = resolveRun(site, name);
  const { state } = new StoredRun(site, id);
  if (flags.queue !== undefined) {
    if (!state.manifest.options.queue)
      throw new UserError(
        `run ${id} was started without --queue, so it stays on this machine`,
        `start a run on workers that keeps its results: crew run --queue URL --reuse ${id}`,
      );
    site.env.CREW_QUEUE_URL = flags.queue;
  }
  const driven = isDriven(site, id);
  const { budgetUsd: usd, budgetTokens: tokens } = flags;
  const budgeted = usd !== undefined || tokens !== undefined;
  if (budgeted || (driven && state.paused)) {
    const { live } = await submit(site, id, { kind: "resume", usd, tokens });
    const done = budgeted ? `Run ${id} has its new budget.` : `The pause of run ${id} is over.`;
    if (live) return confirm(site, id, `${done}\n${whatNow(id, live)}`, flags);
  }
  const again = driven || state.rejected ? [] : interruptedCommands(state);
  if (again.length > 0) note(`These commands were interrupted and run again: ${oneLine(listSome(again), 1000)}`);
  await driveOrDetach(site, id, { ...flags, explicit: true });
}

/** The process that `continueDetached` starts. */
function inBackground(name: string | undefined, { wait, background }: Flags): Promise<void> {
  return reportingToParent(async (onStart) => {
    const site = openSite();
    await attendRun(site, resolveRun(site, name), { wait, explicit: background === "explicit", onStart });
  });
}

function interruptedCommands({ nodes, manifest }: State): string[] {
  return [...nodes.values()].flatMap(({ id, step, phase }) => {
    // Workers go on while nothing drives the run.
    const cut =
      (phase.name === "running" && !manifest.options.queue) ||
      ("failure" in phase && phase.failure?.kind === "interrupted");
    return cut && step.kind === "run" ? [id] : [];
  });
}
