// Puts a commit to a run's closeout gates, and says how it goes.

import { gateOutcome } from "../core/gates/check.ts";
import type { State } from "../core/state/state.ts";
import { isUnverified } from "../core/steering/possible.ts";
import { UserError } from "../model/errors.ts";
import type { Event, MergeVerdict } from "../model/events.ts";
import type { Revision } from "../model/revision.ts";
import { EXIT_CODES } from "../model/run.ts";
import { inert, oneLine } from "../model/text.ts";
import { driveMerge } from "../runs/drive/drive.ts";
import { OwnedRun } from "../runs/store/owned.ts";
import type { Site } from "../runs/store/site.ts";

export interface Watching {
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

/** An agent gate sees the changes since `target`. The verdict is fit to print. */
export async function judgeMerge(
  run: OwnedRun,
  revision: Revision,
  target: Revision,
  { signal, onProgress }: Watching,
): Promise<MergeVerdict> {
  const { state } = run;
  const files = state.ended?.foreign && revision.tree === state.head.tree ? "imported" : "merged";
  const events = (batch: Event[]): void => {
    for (const event of batch) {
      if (event.type !== "gate-started") continue;
      // An imported file chooses its own gates, so a person should see what they are.
      const what = state.ended?.foreign && event.command ? `: ${oneLine(event.command)}` : "";
      onProgress?.(
        `Running gate ${event.gate} on the ${event.purpose === "target-tests" ? "target's" : files} files${what}`,
      );
    }
  };
  const onWait = (until: number): void =>
    onProgress?.(`An agent gate waits for its provider until ${new Date(until).toLocaleTimeString()}`);
  const judged = await driveMerge(run, { revision, target }, { signal, onWait, observers: [{ events }] });
  if (!judged.lacks) return run.masked(judged);
  const [why, hint] =
    judged.lacks === "budget"
      ? ["the run's budget is spent", `raise it: crew resume ${state.manifest.id} --budget-usd N`]
      : ["its provider's usage limit is reached", "merge again once it has been reset"];
  throw new UserError(`an agent gate cannot judge the merge: ${why}`, hint, EXIT_CODES.unmet);
}

/** Throws unless the gates pass here on the head of a run that ended in another clone. */
export async function confirmImported(site: Site, id: string, watching: Watching): Promise<void> {
  const run = await OwnedRun.takeOrRefuse(site, id, true);
  run.merging = true;
  try {
    const judged = await judgeMerge(run, run.state.head, run.state.root.scope.start, watching);
    if (suffices(run.state, judged)) return;
    throw new UserError(
      `in this clone, the work of run ${id} did not pass: ${culpritsOf(judged).shown}`,
      importedHint(id),
      EXIT_CODES.unmet,
    );
  } finally {
    run.release();
  }
}

/** Whoever delivers an unverified run has accepted the gates that gave it no verdict, and no others. */
export function suffices(state: State, { verdict, gates }: MergeVerdict): boolean {
  if (verdict !== "inconclusive" || !isUnverified(state)) return verdict === "pass";
  const onHead = state.jobs.flatMap((job) =>
    job.kind === "gate" && job.purpose !== "merge" && job.revision.tree === state.head.tree ? job : [],
  );
  const verdicts = new Map(onHead.map(({ gate, result }) => [gate, result?.verdict ?? "inconclusive"]));
  const doubted = gates.filter((gate) => gate.verdict !== "pass");
  return doubted.length > 0 && doubted.every(({ name }) => verdicts.get(name) === "inconclusive");
}

export function importedHint(id: string): string {
  return `nothing was delivered. The imported file says that it passed, so the file was altered or this machine differs. Read the change: crew diff ${id}`;
}

/** The gates that gave a merge its verdict. */
export function culpritsOf({ verdict, gates }: MergeVerdict): {
  culprits: { what: string; detail: string }[];
  shown: string;
} {
  const culprits = gates
    .filter((gate) => gate.verdict === verdict)
    .map((gate) => ({ what: gateOutcome(gate.name, gate), detail: gate.detail }));
  return { culprits, shown: culprits.map(({ what, detail }) => inert(`${what}\n${detail}`).trimEnd()).join("\n") };
}
