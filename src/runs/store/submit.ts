// The one way for a request to reach a run, live or not.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { secretNames } from "../../core/jobs/actions.ts";
import { UserError } from "../../model/errors.ts";
import type { Request } from "../../model/request.ts";
import type { Manifest } from "../../model/run.ts";
import { findSecrets } from "../../secrets/secrets.ts";
import { Countdown } from "../../system/process/countdown.ts";
import { post, takeReceipt, withdraw } from "../journal/inbox.ts";
import { runPaths } from "../journal/store.ts";
import { OwnedRun } from "./owned.ts";
import type { Site } from "./site.ts";

const POLL_MS = 10;
const PATIENCE_MS = 30_000;
/** A step could otherwise approve its own plan or raise its own budget. */
const FOR_PEOPLE: Request["kind"][] = ["approve", "edit-plan", "lift-rejection", "resume"];

/** Resolves once the request is in the journal; `live` says whether a process is driving the run. Throws if it is refused. */
export async function submit(site: Site, id: string, request: Request): Promise<{ live: boolean }> {
  if (site.env.CREW_RUN === id && FOR_PEOPLE.includes(request.kind))
    throw new UserError(`a step of run ${id} may not make that decision for it`);
  const { inbox, manifest } = runPaths(site.store, id);
  const { workflow }: Manifest = JSON.parse(readFileSync(manifest, "utf8"));
  const secrets = findSecrets(site.env, secretNames(workflow));
  const ticket = post(
    inbox,
    JSON.stringify(request, (_, value: unknown) => (typeof value === "string" ? secrets.mask(value) : value)),
  );
  const patience = new Countdown(PATIENCE_MS);
  patience.unref();
  for (;;) {
    const receipt = takeReceipt(inbox, ticket);
    if (receipt?.ok) return { live: receipt.live };
    if (receipt) throw new UserError(receipt.message, receipt.hint);
    const run = await OwnedRun.take(site, id, false).catch((error: unknown) => {
      withdraw(inbox, ticket);
      throw error;
    });
    if (run instanceof OwnedRun) {
      try {
        run.readInbox(false);
      } finally {
        run.release();
      }
    } else if (patience.left > 0) await sleep(POLL_MS);
    else
      throw new UserError(
        `process ${run.owner.pid} owns run ${id} and does not answer`,
        "the request is stored, and is carried out when that process wakes or the run is resumed",
        1,
      );
  }
}
