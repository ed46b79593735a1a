import type { Json } from "./json.ts";
import type { Step } from "./workflow.ts";

/** What a person, or a program on their behalf, may ask of a run. */
export type Request =
  | { kind: "approve"; hash?: string }
  /** Replaces a plan's unfinished tasks and approves the result. `step` names the planner if there are several. */
  | { kind: "edit-plan"; plan: Json; step?: string; hash?: string }
  | { kind: "request-changes"; text: string; step?: string; hash?: string }
  | { kind: "reject"; reason?: string; hash?: string }
  | { kind: "lift-rejection" }
  | { kind: "answer"; step: string; text: string }
  | { kind: "retry"; step?: string }
  | { kind: "cancel"; step?: string }
  | { kind: "pause" }
  /** Ends a pause, and raises the budget if given one. */
  | { kind: "resume"; usd?: number; tokens?: number }
  /** Steps that have been linted against the graph. */
  | { kind: "add"; steps: Step[] }
  | { kind: "prioritize"; step: string; priority?: number }
  | { kind: "send"; step: string; text: string }
  /** `merge` brings that commit in first, so that a fault which shows only together with it can be repaired. */
  | { kind: "revise"; text: string; role?: string; merge?: { commit: string; tree: string } }
  | { kind: "record-delivery"; delivery: Delivery };

export type Delivery =
  | { kind: "merge"; head: string; into: string; commit: string }
  | { kind: "pull-request"; head: string; url: string; number: number };

export type Acknowledgement = { ok: true } | { ok: false; message: string; hint?: string };
