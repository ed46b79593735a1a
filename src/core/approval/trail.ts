// A plan's own hash covers its tasks. A journal can be carried to another clone, where any record of it may have been
// altered, so a run that has stopped shows a longer hash, which covers all that led up to the plan as well.

import type { Event } from "../../model/events.ts";
import { digest } from "../state/digest.ts";
import type { State } from "../state/state.ts";

/** These say nothing about what will run, and a resume that gets nowhere adds them. */
const BOOKKEEPING = new Set<Event["type"]>([
  "run-resumed",
  "run-ended",
  "notice",
  "checkout-changed",
  "lessons-recalled",
]);

/** Call it after `reduce`, with the record as it is stored, so that every reader gets the same hash. */
export function extendTrail(state: State, { type }: Event, stored: string): void {
  if (!BOOKKEEPING.has(type)) state.trail.update(stored);
  if (type === "run-ended" && state.approval?.status === "pending") state.approval.shown?.push(longHash(state));
}

/** The records so far came from another clone. This clone never saw their verdicts, and the hashes that they earned cover no later ones. */
export function distrustRecords(state: State): void {
  for (const evidence of state.evidence.values()) evidence.foreign = true;
  if (state.ended) state.ended = { ...state.ended, foreign: true };
  if (state.approval) Object.assign(state.approval, { foreign: true, shown: [longHash(state)] });
}

export function shownHash(state: State): string | undefined {
  const { approval, ended } = state;
  return approval?.status === "pending" && (ended || approval.foreign) ? longHash(state) : approval?.hash;
}

/** Whether `given` names the approval that waits. `fresh` is the plan's own hash, worked out anew. */
export function namesApproval(state: State, given: string, fresh: string): boolean {
  const { foreign, shown = [] } = state.approval ?? {};
  return given === fresh ? !foreign : given.startsWith(fresh) && [...shown, longHash(state)].includes(given);
}

function longHash({ approval, digest: manifest, trail }: State): string {
  return `${approval?.hash}${digest([manifest, trail.copy().digest("hex")], 16)}`;
}
