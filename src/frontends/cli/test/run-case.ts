import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import { messageOf, UserError } from "../../../model/errors.ts";
import type { Revision } from "../../../model/revision.ts";
import { RUN_FILES } from "../../../model/run.ts";
import { formatDuration } from "../../../model/text.ts";
import { createRun } from "../../../runs/create/create.ts";
import { drive } from "../../../runs/drive/drive.ts";
import type { Site } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { submit } from "../../../runs/store/submit.ts";
import { changesBetween, readBlob } from "../../../system/git/commits.ts";
import { type Repository, resolveRevision } from "../../../system/git/repository.ts";
import { snapshotCheckout } from "../../../system/git/user-checkout.ts";
import { withTimeout } from "../../../system/process/countdown.ts";
import { questionsOf } from "../../../views/next-commands.ts";
import type { RunView } from "../../../views/run.ts";
import { bindInputs } from "../../../workflow/definition/inputs.ts";
import { scratchFolder } from "../scratch.ts";
import { checkRefusal, checkRun, type Seen } from "./check.ts";
import { buildFixture } from "./fixture.ts";
import type { TestCase } from "./read.ts";

export interface CaseResult {
  failures: Diagnostic[];
  /** The case's repository, if it was kept. */
  folder?: string;
}

/** Runs a case in a scratch folder, which `keep` leaves in place if the case fails. */
export async function runCase(test: TestCase, keep: boolean, interrupt: AbortSignal): Promise<CaseResult> {
  const folder = scratchFolder("test");
  const failures = await withTimeout(test.timeout, async (late) =>
    judge(test, await buildFixture(test, folder), AbortSignal.any([interrupt, late])),
  ).catch((error: unknown) => [
    test.place.error("case", `the case could not be run: ${messageOf(error)}`, "check its fixture and its answers"),
  ]);
  if (keep && failures.length > 0 && !interrupt.aborted) return { failures, folder: join(folder, "repo") };
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  return { failures };
}

async function judge(test: TestCase, site: Site, signal: AbortSignal): Promise<Diagnostic[]> {
  const { script, approve, concurrency, allowRedBase, place } = test;
  const workflow = { ...test.workflow, notify: [] };
  let id: string;
  try {
    const inputs = bindInputs(workflow.inputs, test.inputs, "the case");
    ({ id } = await createRun(site, { workflow, files: [], inputs, script, approve, concurrency, allowRedBase }));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return checkRefusal(test.expect, error.message, place.at("expect"));
  }

  const answers = structuredClone(test.answers);
  let view: RunView;
  // Not `continueRun`: nothing about a test may be sent anywhere.
  do view = await drive(site, id, { signal });
  while (!signal.aborted && (await answer(site, view, answers)));
  if (signal.aborted) {
    const message = `the case was stopped after ${formatDuration(test.timeout)}`;
    return [place.error("case", message, 'look for a step that hangs, or give it a longer "timeout"')];
  }
  const unasked = [...answers]
    .filter(([, left]) => left.length > 0)
    .map(([step]) =>
      place.at("answers").key(step).error("case", `"${step}" did not ask for this answer`, "check the step's id"),
    );
  return [...(await checkRun(test.expect, await look(site, view), place.at("expect"))), ...unasked];
}

/** Gives each open question its next answer, and says whether there was any. */
async function answer(site: Site, view: RunView, answers: Map<string, string[]>): Promise<boolean> {
  let answered = false;
  for (const { id } of questionsOf(view.steps)) {
    const text = answers.get(id)?.shift();
    if (text === undefined) continue;
    await submit(site, view.run, { kind: "answer", step: id, text });
    answered = true;
  }
  return answered;
}

async function look(site: Site, view: RunView): Promise<Seen> {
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
