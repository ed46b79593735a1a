// What it takes to put a commit to some gates, and what comes of it.
import type { GatePurpose } from "../../model/events.ts";
import type { Failure } from "../../model/failure.ts";
import type { GateJob, Verdict } from "../../model/job.ts";
import type { Revision } from "../../model/revision.ts";
import { RUN_FILES } from "../../model/run.ts";
import type { Evidence, Node } from "../state/state.ts";
import type { Decision } from "../state/turn.ts";
import type { ReadyGate } from "./ready.ts";
import type { Burden } from "./weigh.ts";

export interface Check extends Burden {
  purpose: GatePurpose;
  /** On whose behalf. */
  node: Node;
  gates: ReadyGate[];
  revision: Revision;
  diffBase: string;
  artifacts: readonly string[];
  /** Go on after a red gate, to give every reason. */
  thorough?: boolean;
  /** The commit is a base, on which a timeout proves nothing. */
  onBase?: boolean;
  /** Its turn has not come, so the verdict may never be needed. */
  ahead?: true;
  /** The steps that land if the gates pass. */
  landing?: string[];
  /** The branch that the commit goes into, or has taken in. A known failure that is gone there is not excused. */
  target?: Revision;
  /** Whether a gate that edits files runs again with `mend`. */
  mendsLater?(gate: ReadyGate): boolean;
  /** What a gate may mend of a step's work. */
  mend?(gate: ReadyGate): GateJob["mend"];
}

export type Judgement = { verdict: "pending"; decision?: Decision } | Judged;

export interface Judged {
  verdict: Verdict;
  findings: Finding[];
}

export interface Finding {
  gate: ReadyGate;
  evidence: Evidence;
}

/** Somebody can still mend it. */
export const MENDABLE = 2;
/** A red ends a step or the run. */
export const LAST_WORD = 3;

export function describe({ gate, evidence }: Finding): string {
  return gateOutcome(gate.name, evidence);
}

export function gateOutcome(name: string, { verdict, reason }: Pick<Evidence, "verdict" | "reason">): string {
  const what = { pass: "passed", fail: "failed", inconclusive: "gave no verdict" }[verdict];
  return `gate "${name}" ${what}${verdict === "pass" ? "" : `: ${reason}`}`;
}

/** Why a judgement that is no pass turns work down. */
export function failureOf({ verdict, findings }: Judged): Failure {
  const finding = findings.find(({ evidence }) => evidence.verdict === verdict) as Finding;
  const { detail, job } = finding.evidence;
  const log = job === undefined ? undefined : RUN_FILES.log(job);
  return { kind: verdict === "fail" ? "gate" : "inconclusive", message: describe(finding), detail, log };
}
