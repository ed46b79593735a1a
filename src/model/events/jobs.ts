// Attempts and gates, as they start and finish.
import type { Usage } from "../failure.ts";
import type { AttemptResult, GateResult } from "../job.ts";
import type { Revision } from "../revision.ts";

export type JobEvent =
  /** `from` is its upstream work that has not landed, stacked on the tip. */
  | { type: "attempt-started"; job: number; steps: string[]; agent?: AgentChoice; adopt?: true; from?: Revision }
  | { type: "job-placed"; job: number; worker?: string }
  /** All that the job has spent so far. */
  | { type: "job-spent"; job: number; usage: Usage }
  | ({ type: "attempt-finished"; job: number } & Omit<AttemptResult, "kind">)
  /** `within` is the step that includes the gate's workflow, whose budget pays for an agent. */
  | ({
      type: "gate-started";
      job: number;
      agent?: AgentChoice;
      within?: string;
      /** Of a judge, which is no gate of the workflow's. */
      role?: string;
      /** Given at a merge. */
      command?: string;
      clean?: true;
      /** Its turn has not come, and its verdict may never be needed. */
      ahead?: true;
      /** The steps whose work a landing gate judges. */
      landing?: string[];
      locks?: string[];
    } & GateRun)
  | { type: "lesson-learnt"; key: string; lesson: Lesson; message: string }
  | { type: "gate-finished"; job: number; result: GateResult }
  /** No agent could give a verdict. */
  | ({ type: "gate-abandoned"; reason: string } & GateRun);

export interface AgentChoice {
  name: string;
  provider: string;
  model?: string;
  /** Agents that share a login share an account, and so its troubles. */
  account: string;
  /** Its place on the ladder. */
  rung: number;
}

export type GatePurpose =
  | "baseline"
  | "step"
  | "landing"
  | "closeout"
  | "merge"
  | "acceptance-base"
  /** On the trees of a Proof. */
  | "old-tests"
  | "old-code"
  | "garbled"
  /** On the base, to learn which tests pass there. */
  | "base-tests"
  /** On the base again, to see whether it flakes too. */
  | "base-flakes"
  /** On the branch that the work goes into or has taken in, to learn which known failures have been mended there. */
  | "target-tests"
  /** On one candidate's work with another's tests. */
  | "cross-tests"
  /** It chooses among candidates, and says nothing of the files that it runs on. */
  | "judge";

export interface GateRun {
  /** Evidence is filed under this. */
  key: string;
  gate: string;
  purpose: GatePurpose;
  step?: string;
  revision: Revision;
}

/** Why a clean run of a gate disagreed with another on the same files. */
export interface Lesson {
  /** Its runs disturb each other, a reused set-up misleads it, or it is flaky. */
  kind: "turns" | "setup" | "flaky";
  gate: string;
  /** A digest of the gate's command, or for `setup` of the set-up. */
  subject: string;
  /** The tests that flaked. */
  tests?: string[];
}
