import type { State } from "../../core/state/state.ts";

/** A run in the process that drives it. `state` holds secrets: whatever is shown goes through `masked`. */
export interface LiveRun {
  readonly state: State;
  masked<T>(value: T): T;
}

export function hasJobs({ state }: LiveRun): boolean {
  return state.running.size > 0;
}
