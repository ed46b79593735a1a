export const IN_PLACE = { workspace: { isolation: "none" } };

export const shell = (line) => ({ provider: "command", command: ["sh", "-c", line] });

/** The steps of each process, in the order of their start. */
export const calls = (journal) =>
  journal.flatMap(({ type, steps }) => (type === "attempt-started" ? steps.join() : []));

/** The most attempts that were under way at once, among those whose step starts with `prefix`. */
export function peak(journal, prefix = "") {
  const running = new Set();
  let most = 0;
  for (const { type, job, steps } of journal) {
    if (type === "attempt-started" && steps[0].startsWith(prefix)) most = Math.max(most, running.add(job).size);
    if (type === "attempt-finished") running.delete(job);
  }
  return most;
}

/** A shell line that waits until a step has landed. */
export const waitForLanding = (id) =>
  `until git --git-dir="$CREW_WORKFLOW_DIR/.git" log "crew/$CREW_RUN" | grep 'Step: ${id}' >/dev/null; do sleep 0.02; done`;
