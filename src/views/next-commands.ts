import { suggestedBudget } from "./budgets.ts";
import type { RunView } from "./run.ts";
import { shellWord } from "./text.ts";

type Next = [command: string, purpose: string];

const MAX_STEPS = 10;

/** What a person would type next. */
export function nextCommands(view: RunView): Next[] {
  const { run, status, steps, failure, approval } = view;
  const changed = view.head !== view.base;
  const diff: Next[] = changed ? [[`crew diff ${run}`, "read the changes"]] : [];
  const resume: Next = [`crew resume ${run}`, "continue it"];
  if (view.rejected) {
    return approval.plans
      ? [[`crew approve-plan ${run}`, "lift the rejection and approve"]]
      : [[`crew reject ${run} --lift`, "lift the rejection"]];
  }
  switch (status) {
    case "succeeded":
      if (!changed || view.deliveries.some(({ head }) => head === view.head)) return [];
      return [...diff, [`crew merge ${run}`, "merge them"], [`crew pr ${run}`, "open a pull request"]];
    case "unmet": {
      const writers = view.branch !== null && steps.some(({ kind }) => kind === "agent");
      const revise: Next[] = writers ? [[`crew revise ${run} "…"`, "have it changed"]] : [];
      return [...diff, ...revise, [`crew retry ${run}`, "run its checks again"]];
    }
    case "failed": {
      if (failure?.kind === "red-base") {
        const then: Next = failure.message.includes("gave no verdict")
          ? [`crew retry ${run}`, "try again, if the cause was outside the repository"]
          : ["crew run … --allow-red-base", "start anyway, if the run is to mend it"];
        return [[`crew logs ${run}`, "read the gate's log"], then];
      }
      if (steps.some((step) => step.failure?.kind === "interrupted"))
        return [[resume[0], "rerun what was interrupted"]];
      const dead = steps.some((step) => step.status === "deadlettered");
      const look: Next = dead ? [`crew deadletter ${run}`, "see the evidence"] : [`crew logs ${run}`, "read the logs"];
      const withdraw = steps
        .filter(({ withdrawable }) => withdrawable)
        .slice(0, MAX_STEPS)
        .map(({ id }): Next => [`crew cancel ${run} ${shellWord(id)}`, "withdraw that step, and keep the rest"]);
      return [look, [`crew retry ${run}`, "try again; finished steps are kept"], ...withdraw];
    }
    case "running":
      return [...decisions(view), [`crew logs ${run} --follow`, "watch it"], [`crew cancel ${run}`, "stop it"]];
    case "waiting": {
      const open = decisions(view);
      return open.length > 0 ? open : [resume];
    }
    case "paused":
    case "interrupted":
    case "cancelled":
      return [resume];
  }
}

function decisions(view: RunView): Next[] {
  const { run, approval, steps } = view;
  const next: Next[] = [];
  if (approval.status === "pending") {
    next.push([`crew approve-plan ${run}`, "approve it"]);
    if (approval.plans?.length) next.push([`crew approve-plan ${run} --request-changes "…"`, "ask for another"]);
    next.push([`crew approve-plan ${run} --reject`, "reject it"]);
  }
  for (const { id } of questionsOf(steps).slice(0, MAX_STEPS))
    next.push([`crew answer ${run} ${shellWord(id)} "…"`, "answer it"]);
  const raises = (["usd", "tokens"] as const).flatMap((unit) => {
    const total = suggestedBudget(view, unit);
    return total === undefined ? [] : [`--budget-${unit} ${total}`];
  });
  if (raises.length > 0) next.push([`crew resume ${run} ${raises.join(" ")}`, "raise the budget"]);
  return next;
}

/** A parent repeats its children's question, so only the steps that ask are given. */
export function questionsOf(steps: RunView["steps"]): { id: string; question: string }[] {
  const parents = new Set(steps.map(({ parent }) => parent));
  return steps.flatMap(({ id, waitingFor }) =>
    waitingFor?.what === "answer" && !parents.has(id) ? [{ id, question: waitingFor.question }] : [],
  );
}
