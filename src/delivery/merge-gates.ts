// Has a run's closeout gates judge a commit that is not the run's own, or that this clone never saw them judge.

import { setTimeout as sleep } from "node:timers/promises";
import { closeoutGates } from "../core/closeout/closeout.ts";
import { describe, distinct, type Judgement, judge, readyGates } from "../core/gates/gates.ts";
import { forgetFailures } from "../core/reduce/steering.ts";
import { artifactsAfter } from "../core/state/inherited.ts";
import type { State } from "../core/state/state.ts";
import type { Turn } from "../core/state/turn.ts";
import { newTurn } from "../core/state/turn.ts";
import { isUnverified } from "../core/steering/possible.ts";
import { localExecutor } from "../jobs/execute/index.ts";
import { UserError } from "../model/errors.ts";
import type { Revision } from "../model/revision.ts";
import { EXIT_CODES } from "../model/run.ts";
import { inert, oneLine } from "../model/text.ts";
import { Hooks } from "../runs/drive/hooks.ts";
import { Jobs } from "../runs/drive/jobs.ts";
import { OwnedRun } from "../runs/store/owned.ts";
import type { Site } from "../runs/store/site.ts";

const INBOX_MS = 100;

export type Judged = Exclude<Judgement, { verdict: "pending" }>;

export interface Watching {
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

/** Each gate run goes into the journal, as any other does. An agent gate sees the changes since `target`. */
export async function judgeMerge(
  run: OwnedRun,
  revision: Revision,
  target: Revision,
  { signal, onProgress }: Watching,
): Promise<Judged> {
  const { state, world, site } = run;
  const { root: node } = state;
  const executor = localExecutor({ ...site, root: world.root });
  const jobs = new Jobs(run, executor, new Hooks(run, signal), {
    activity() {},
    event(event) {
      run.record(event);
      run.flush();
    },
  });
  const stop = (): void => jobs.abortAll();
  signal?.addEventListener("abort", stop);
  let fault: unknown;
  // A rejection must not have to wait for a long suite.
  const mail = setInterval(() => {
    try {
      run.readInbox(false);
    } catch (error) {
      fault = error;
    }
    if (fault || state.rejected) stop();
  }, INBOX_MS);
  try {
    for (const job of [...state.running]) run.record(await jobs.recover(job));
    forgetFailures(state);
    for (;;) {
      if (fault) throw fault;
      if (signal?.aborted || state.rejected) return { verdict: "inconclusive", findings: [] };
      Object.assign(world, { now: Date.now(), providers: executor.providers() });
      const turn = newTurn(state, world);
      const acceptance = readyGates(turn, node.scope, node.scope.workflow.closeout.acceptance, revision);
      const gates = distinct([...closeoutGates(turn, node.scope, revision), ...acceptance]);
      const check = { node, gates, revision, diffBase: target.commit, artifacts: artifactsAfter(node) };
      const judgement = judge(turn, { ...check, purpose: "merge", thorough: true });
      if (judgement.verdict !== "pending") return judgement;
      if (!judgement.decision) {
        await waitForAgent(turn, { signal, onProgress });
        continue;
      }
      const { event, job } = judgement.decision;
      run.record(event);
      run.flush();
      if (job?.kind !== "gate") continue;
      const files = revision.tree === state.head.tree ? "imported" : "merged";
      // An imported file chooses its own gates, so a person should see what they are.
      const what =
        state.ended?.foreign && job.action.kind === "command" ? `: ${oneLine(run.masked(job.action.display))}` : "";
      onProgress?.(`Running gate ${job.name} on the ${files} files${what}`);
      run.record(await jobs.run(job));
    }
  } finally {
    clearInterval(mail);
    signal?.removeEventListener("abort", stop);
    await executor.close();
    run.flush();
  }
}

/** Throws unless the gates pass here on the head of a run that ended in another clone. */
export async function confirmImported(site: Site, id: string, watching: Watching): Promise<void> {
  const run = await OwnedRun.take(site, id, true);
  if (!(run instanceof OwnedRun))
    throw new UserError(`process ${run.owner.pid} is working on run ${id}`, "try again when it has ended");
  try {
    const judged = await judgeMerge(run, run.state.head, run.state.root.scope.start, watching);
    if (suffices(run.state, judged)) return;
    const { shown } = culpritsOf(run, judged);
    throw new UserError(
      `in this clone, the work of run ${id} did not pass: ${shown}`,
      importedHint(id),
      EXIT_CODES.unmet,
    );
  } finally {
    run.release();
  }
}

/** Whoever delivers an unverified run has accepted the gates that gave it no verdict, and no others. */
export function suffices(state: State, { verdict, findings }: Judged): boolean {
  if (verdict !== "inconclusive" || !isUnverified(state)) return verdict === "pass";
  const onHead = state.jobs.flatMap((job) =>
    job.kind === "gate" && job.purpose !== "merge" && job.revision.tree === state.head.tree ? job : [],
  );
  const verdicts = new Map(onHead.map(({ gate, result }) => [gate, result?.verdict ?? "inconclusive"]));
  const doubted = findings.filter(({ evidence }) => evidence.verdict !== "pass");
  return doubted.length > 0 && doubted.every(({ gate }) => verdicts.get(gate.name) === "inconclusive");
}

export function importedHint(id: string): string {
  return `nothing was delivered. The imported file says that it passed, so the file was altered or this machine differs. Read the change: crew diff ${id}`;
}

/** The gates that gave a judgement its verdict. */
export function culpritsOf(
  run: OwnedRun,
  { verdict, findings }: Judged,
): { culprits: { what: string; detail: string }[]; shown: string } {
  const culprits = findings
    .filter(({ evidence }) => evidence.verdict === verdict)
    .map((finding) => run.masked({ what: describe(finding), detail: finding.evidence.detail }));
  return { culprits, shown: culprits.map(({ what, detail }) => inert(`${what}\n${detail}`).trimEnd()).join("\n") };
}

async function waitForAgent({ state, wakeAt, lacks }: Turn, { signal, onProgress }: Watching): Promise<void> {
  if (wakeAt === Infinity) {
    const [why, hint] = lacks.has("budget")
      ? ["the run's budget is spent", `raise it: crew resume ${state.manifest.id} --budget-usd N`]
      : ["its provider's usage limit is reached", "merge again once it has been reset"];
    throw new UserError(`an agent gate cannot judge the merge: ${why}`, hint, 4);
  }
  onProgress?.(`An agent gate waits for its provider until ${new Date(wakeAt).toLocaleTimeString()}`);
  // The caller looks at the signal.
  await sleep(wakeAt - Date.now(), undefined, { signal }).catch(() => {});
}
