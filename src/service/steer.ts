import type { Request } from "../model/request.ts";
import type { Site } from "../runs/store/site.ts";
import { StoredRun } from "../runs/store/stored.ts";
import { submit } from "../runs/store/submit.ts";
import { continueRun } from "./continue.ts";
import { continueDetached } from "./detach.ts";
import { notifies } from "./observers.ts";
import { isDriven, untilStopped } from "./stopped.ts";

/** As `submit`, and tells the run's webhooks when the request ends a run that has no process to tell them. */
export async function sendRequest(site: Site, id: string, request: Request): Promise<{ live: boolean }> {
  const ends = request.kind === "reject" || (request.kind === "cancel" && request.step === undefined);
  const before = ends && notifies(site, id) ? new StoredRun(site, id) : undefined;
  const { live } = await submit(site, id, request);
  if (before && !live) await (await import("../integrations/observers/notify/undriven.ts")).tellOfEnd(site, before);
  return { live };
}

/** Resolves when nothing of the run is going on any more. */
export async function cancelRun(site: Site, id: string): Promise<void> {
  await sendRequest(site, id, { kind: "cancel" });
  const { state } = await untilStopped(site, id);
  // Workers go on when a run's process has died, and only one that drives the run can call them off.
  if (state.manifest.options.queue && state.running.size > 0)
    await continueRun(site, id, { explicit: state.paused, signal: AbortSignal.abort() });
}

/** After a request of this kind, has a background process drive the run, unless one does. */
export async function ensureDriven(site: Site, id: string, after: Request["kind"]): Promise<void> {
  // Only these may repeat an interrupted command.
  const explicit = after === "retry" || after === "resume";
  await continueDetached(site, id, { explicit }).catch((error: unknown) => {
    // Another request started a process first, and that one carries out both.
    if (!isDriven(site, id)) throw error;
  });
}
