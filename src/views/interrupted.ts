import type { State } from "../core/state/state.ts";

/** The commands that were cut off, and that resuming the run repeats. */
export function interruptedCommands({ nodes, manifest }: State): string[] {
  return [...nodes.values()].flatMap(({ id, step, phase }) => {
    // Workers go on while nothing drives the run.
    const cut =
      (phase.name === "running" && !manifest.options.queue) ||
      ("failure" in phase && phase.failure?.kind === "interrupted");
    return cut && step.kind === "run" ? [id] : [];
  });
}
