import { RunSecrets } from "../../../runs/store/run-secrets.ts";
import type { Site } from "../../../runs/store/site.ts";
import type { StoredRun } from "../../../runs/store/stored.ts";
import { endOf } from "./happenings.ts";
import { notifier } from "./index.ts";

/** Sends `finished` for a run that was cancelled or rejected since `run` was read, unless it was over already. */
export async function tellOfEnd(site: Site, run: StoredRun): Promise<void> {
  const { state } = run;
  if (endOf(state) !== undefined) return;
  const observer = notifier(state);
  run.refresh();
  // What is read from the store is masked already.
  // A webhook's URL may be one of its secrets.
  const env = (await RunSecrets.of(site, state.manifest)).all.values as Site["env"];
  const watched = { site: { ...site, env }, state, view: () => run.view(), masked: <T>(value: T): T => value };
  if (state.cancelling) observer.events?.([{ type: "run-ended", status: "cancelled", at: state.updatedAt }], watched);
  await observer.close?.();
}
