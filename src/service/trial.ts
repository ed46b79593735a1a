// What `crew test` needs of a run besides starting, driving and answering it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { secretNames } from "../core/jobs/actions.ts";
import type { Revision } from "../model/revision.ts";
import { RUN_FILES } from "../model/run.ts";
import type { Workflow } from "../model/workflow.ts";
import { StoredRun } from "../runs/store/stored.ts";
import { withoutCredentials } from "../secrets/credentials.ts";
import { changesBetween, readBlob } from "../system/git/commits.ts";
import { type Repository, resolveRevision } from "../system/git/repository.ts";
import { snapshotCheckout } from "../system/git/user-checkout.ts";
import type { RunView } from "../views/run.ts";
import type { Site } from "./site.ts";

export interface Seen {
  view: RunView;
  file(path: string): Promise<string | undefined>;
  changed(): Promise<string[]>;
  /** Of a step's last attempt. */
  record(step: string, kind: "prompt" | "log"): string | undefined;
}

/** An environment with nothing that a case could spend or leak. */
export function withoutSecrets(env: Record<string, string>, workflow: Workflow): Record<string, string> {
  return withoutCredentials(env, secretNames(workflow));
}

export async function lookAt(site: Site, view: RunView): Promise<Seen> {
  const repo = site.repo as Repository;
  const { state, paths } = new StoredRun(site, view.run);
  const base = (await resolveRevision(repo, view.base ?? "HEAD")) as Revision;
  // Under `isolation: none` the result is the folder itself.
  const head = view.head ?? (await snapshotCheckout(repo, base)).commit;
  return {
    view,
    file: (path) => readBlob(repo, head, path),
    changed: async () => (await changesBetween(repo, base.commit, head)).map(({ path }) => path),
    record(step, kind) {
      const job = state.history.get(step)?.at(-1)?.job;
      const file = job && join(paths.folder, RUN_FILES[kind](job.id));
      return file && existsSync(file) ? readFileSync(file, "utf8") : undefined;
    },
  };
}
