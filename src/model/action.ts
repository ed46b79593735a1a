import type { Steering } from "./request.ts";

/** Something that can be asked of a run now. */
export interface Action {
  /**
   * A request's kind. `set-budget` is a `resume` with a new budget, `merge` stands for a pull request too, and
   * `merge-unverified` for either with `--unverified`.
   */
  kind: Steering["kind"] | "set-budget" | "merge" | "merge-unverified";
  step?: string;
  /** The run, or a step of it, gets no further without this. */
  needed?: true;
}

export function offers({ actions }: { actions: Action[] }, kind: Action["kind"], step?: string): boolean {
  return actions.some((action) => action.kind === kind && action.step === step);
}
