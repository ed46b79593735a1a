// A merge may rerun gates for minutes, so it goes on after its request, and the run's page shows how far it is.

import { hintOf, messageOf, UserError } from "../../../model/errors.ts";
import { merge } from "../../../service/merge.ts";
import type { Site } from "../../../service/site.ts";
import type { Merge, Operation } from "../../../views/dashboard/protocol.ts";

export class Merges {
  /** Rises with every change to an operation. */
  version = 0;
  readonly #latest = new Map<string, Operation & { head: string | null }>();

  constructor(
    private readonly site: Site,
    private readonly signal: AbortSignal,
  ) {}

  /** What was found about an earlier head says nothing about this one. */
  latest(run: string, head: string | null): Operation | undefined {
    const operation = this.#latest.get(run);
    return operation?.head === head ? operation : undefined;
  }

  start(run: string, head: string | null, choices: Merge): void {
    if (this.#latest.get(run)?.status === "running")
      throw new UserError(`run ${run} is already being merged or checked`);
    const operation: Operation & { head: string | null } = {
      head,
      title: choices.check ? "Merge check" : "Merge",
      status: "running",
      progress: [],
    };
    const update = (change: Partial<Operation>): void => {
      this.#latest.set(run, Object.assign(operation, change));
      this.version++;
    };
    update({});
    const onProgress = (text: string): void => update({ progress: [...operation.progress, text] });
    merge(this.site, run, { ...choices, signal: this.signal, onProgress }).then(
      ({ summary }) => update({ status: "done", outcome: { message: summary } }),
      (error: unknown) => {
        const hint = hintOf(error);
        update({ status: "failed", outcome: { message: messageOf(error), hint } });
      },
    );
  }
}
