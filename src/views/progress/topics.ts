import type { State } from "../../core/state/state.ts";

/** Something to ask. Its key stays the same for as long as it is open. */
export type Topic = { key: unknown } & ({ step: string; question: string } | { step?: undefined });

/** What a person at the terminal can be asked now: an approval, then questions. */
export function topicsOf({ approval, asking, cancelling, aborted }: State): Topic[] {
  if (cancelling || aborted) return [];
  const questions = [...asking].flatMap(({ id, phase }) =>
    phase.name === "asking" ? [{ key: phase, step: id, question: phase.question }] : [],
  );
  return approval?.status === "pending" ? [{ key: approval }, ...questions] : questions;
}
