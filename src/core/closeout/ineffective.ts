import { subtree } from "../state/nodes.ts";
import type { Scope, State } from "../state/state.ts";

/** Steps that are done and left nothing to show for it. */
export function ineffectiveSteps(state: State, scope: Scope = state.root.scope): { step: string; reason: string }[] {
  const undone = new Set(scope.inspection?.undone);
  const found: { step: string; reason: string }[] = [];
  for (const { id, step, phase, progress, origin } of subtree(scope.node)) {
    if (phase.name !== "ended" || phase.status !== "done" || origin === "follow") continue;
    const commits = (state.history.get(id) ?? []).flatMap(({ landed }) => landed ?? []);
    const { output = null, summary = "" } = progress.result ?? {};
    if (commits.length > 0 && commits.every((commit) => undone.has(commit))) {
      found.push({ step: id, reason: "later steps undid all its changes" });
    } else if (step.kind === "agent" && commits.length === 0 && (output === null || output === "") && !summary.trim()) {
      found.push({ step: id, reason: "its answer was empty" });
    }
  }
  return found;
}
