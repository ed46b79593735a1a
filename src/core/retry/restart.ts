// How a step that has ended badly starts again when a person retries it, or resumes the run.
import type { EventBody, Restart } from "../../model/events.ts";
import { FAILURES } from "../../model/failure-kinds.ts";
import { latestAttempt } from "../state/attempts.ts";
import type { Node, State } from "../state/state.ts";

export function restartsOf(nodes: Node[]): Restart[] {
  return nodes.flatMap((node): Restart[] => {
    const { id, step, phase, progress, children, origin } = node;
    if (phase.name !== "ended") return [];
    const kind = phase.failure?.kind ?? "cancelled";
    const restart = { step: id, rounds: kind === "loop" || undefined };
    if (children || !progress.claim) return [{ ...restart, to: children ? "expanded" : "pending" }];
    const finished = progress.result !== undefined;
    const last = latestAttempt(node);
    if (kind === "loop" || (finished && last?.job && last.landed)) return [{ ...restart, to: "finishing" }];
    if (step.kind === "ask") return [{ ...restart, to: "pending" }];
    const blameless = FAILURES[kind].blames === "others";
    const adopt = finished && (blameless || origin === "follow");
    return [
      {
        step: id,
        to: "ready",
        adopt: adopt || undefined,
        goesOn: adopt || (finished && step.kind === "agent") || undefined,
        refund: kind === "interrupted" || undefined,
        told: !blameless || undefined,
      },
    ];
  });
}

/** Only a person's resume, an `explicit` one, repeats a command that was interrupted. */
export function resumption({ nodes }: State, explicit: boolean): EventBody & { type: "run-resumed" } {
  const interrupted = ({ phase }: Node): boolean => phase.name === "ended" && phase.failure?.kind === "interrupted";
  return {
    type: "run-resumed",
    explicit,
    restarts: explicit ? restartsOf([...nodes.values()].filter(interrupted)) : [],
  };
}
