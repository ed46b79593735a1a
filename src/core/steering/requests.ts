// Checks a request against the run, and gives the one event that carries it out.

import { UserError } from "../../model/errors.ts";
import type { EventBody } from "../../model/events.ts";
import type { Request } from "../../model/request.ts";
import { schemaProblem } from "../../model/schema.ts";
import { listSome } from "../../model/text.ts";
import type { Budget } from "../../model/workflow.ts";
import { suggest } from "../../workflow/definition/suggest.ts";
import { checkApprovalRequest } from "../approval/approval-requests.ts";
import { followUpStep, repairRole } from "../closeout/follow-up.ts";
import { checkRoom } from "../expressions/expansion.ts";
import { failedMembers } from "../landing/land-with.ts";
import { holdsBack, runBudget, shareSpent } from "../state/budgets.ts";
import { blocksOthers, canBeWithdrawn, hasFailed, subtree, wasBlockedUpstream } from "../state/nodes.ts";
import type { Node, State } from "../state/state.ts";
import type { Turn, World } from "../state/turn.ts";
import { newTurn } from "../state/turn.ts";

/** Throws a UserError that says why not. */
export function checkRequest(state: State, world: World, request: Request): EventBody {
  const turn = newTurn(state, world);
  const { id } = state.manifest;
  switch (request.kind) {
    case "approve":
    case "edit-plan":
    case "request-changes":
    case "reject":
    case "lift-rejection":
      return checkApprovalRequest(turn, request);
    case "answer": {
      refuseIfRejected(state);
      const node = findStep(state, request.step);
      if (node.cancelling)
        throw new UserError(
          `step "${node.id}" was cancelled`,
          `crew resume ${id} ends it, and crew retry then asks again`,
        );
      if (node.phase.name === "asking") return answer(node, request.text);
      const asking = [...state.asking].map((each) => each.id);
      throw new UserError(
        `step "${node.id}" has no open question`,
        asking.length > 0 ? `these do: ${listSome(asking)}` : seeStatus(id),
      );
    }
    case "retry":
      refuseIfRejected(state);
      return { type: "retried", steps: retryTargets(turn, request.step) };
    case "cancel":
      if (request.step !== undefined) {
        if (!canBeWithdrawn(state, findStep(state, request.step))) unfinishedStep(state, request.step);
        return { type: "cancel-requested", step: request.step };
      }
      refuseIfOver(state);
      return { type: "cancel-requested" };
    case "pause":
      refuseIfOver(state);
      return { type: "paused" };
    case "resume":
      refuseIfRejected(state);
      return resumption(state, request);
    case "add": {
      refuseIfRejected(state);
      checkRoom(state, request.steps.length);
      const taken = request.steps.find((step) => state.root.children?.has(step.id));
      if (taken) throw new UserError(`the run already has a step "${taken.id}"`, "give the new step another id");
      return { type: "steps-added", parent: "", steps: request.steps, origin: "added" };
    }
    case "prioritize": {
      const top = [...state.nodes.values()].reduce((most, { priority }) => Math.max(most, priority), 0);
      return {
        type: "prioritized",
        step: unfinishedStep(state, request.step).id,
        priority: request.priority ?? top + 1,
      };
    }
    case "send": {
      const node = findStep(state, request.step);
      if (node.step.kind !== "agent")
        throw new UserError(`step "${node.id}" has no agent to read a message`, `name an agent step; ${seeStatus(id)}`);
      if (node.phase.name === "ended" && !hasFailed(node)) {
        throw new UserError(
          `step "${node.id}" is ${node.phase.status}`,
          `to have its work changed: crew revise ${id} "…"`,
        );
      }
      return { type: "message-sent", step: node.id, text: request.text };
    }
    case "revise":
      return revision(state, request);
    case "record-delivery":
      return { type: "delivered", delivery: request.delivery };
  }
}

export function findStep(state: State, id: string): Node {
  const node = id === "" ? undefined : state.nodes.get(id);
  if (node) return node;
  const ids = [...state.nodes.keys()].slice(1);
  const near = ids.find((each) => each.endsWith(`/${id}`)) ?? suggest(id, ids);
  throw new UserError(
    `run ${state.manifest.id} has no step "${id}"`,
    near ? `did you mean "${near}"?` : `its steps: ${listSome(ids)}`,
  );
}

export function refuseIfRejected({ rejected, manifest, approval }: State): void {
  if (!rejected) return;
  const lift =
    approval?.status === "pending" ? `crew approve-plan ${manifest.id}` : `crew reject ${manifest.id} --lift`;
  throw new UserError(`run ${manifest.id} was rejected`, `to lift the rejection: ${lift}`);
}

function seeStatus(run: string): string {
  return `see where it stands: crew status ${run}`;
}

function refuseIfOver({ ended, manifest }: State): void {
  if (ended && ended.status !== "waiting")
    throw new UserError(`run ${manifest.id} has already ended: ${ended.status}`, seeStatus(manifest.id));
}

function unfinishedStep(state: State, id: string): Node {
  const node = findStep(state, id);
  if (node.phase.name === "ended")
    throw new UserError(`step "${id}" has already ended: ${node.phase.status}`, seeStatus(state.manifest.id));
  return node;
}

function retryTargets(turn: Turn, id: string | undefined): string[] {
  const { state } = turn;
  const top = id === undefined ? state.root : findStep(state, id);
  if (top.phase.name === "ended" && wasBlockedUpstream(top) && top.dependencies.some(hasFailed)) {
    throw new UserError(
      `step "${id}" is blocked: ${top.phase.failure?.message}`,
      "retry that step, and this one follows",
    );
  }
  const targets = new Set(subtree(top).filter(hasFailed));
  const named = targets.size > 0;
  for (const failed of failedMembers(turn)) {
    if (failed.some((member) => targets.has(member))) for (const member of failed) targets.add(member);
  }
  // These waited in vain for a plan or for their group, which this retry may bring. If not, they are blocked again.
  for (const node of named ? state.nodes.values() : []) {
    const stranded = node.phase.name === "ended" && node.phase.failure?.kind === "dependency" && !node.children;
    if (stranded && (node.progress.claim || !node.dependencies.some(blocksOthers))) targets.add(node);
  }
  // A closeout or a baseline that did not pass can be judged again with no step to retry.
  const judgedBadly = id === undefined && (state.aborted || state.ended?.status === "unmet");
  if (targets.size === 0 && !judgedBadly) {
    const what = id === undefined ? `no step of run ${state.manifest.id} is` : `step "${id}" is not`;
    throw new UserError(`${what} deadlettered, blocked or cancelled`, seeStatus(state.manifest.id));
  }
  return [...targets].map((node) => node.id);
}

/** A new total for the run also replaces the budgets of included workflows that are spent in the same unit. */
function resumption(state: State, { usd, tokens }: Extract<Request, { kind: "resume" }>): EventBody {
  if (usd === undefined && tokens === undefined) return { type: "unpaused" };
  const included = [...state.budgets.values()].flatMap((each) => {
    const { step, limit } = each;
    const raise = (unit: keyof Budget, to: number | undefined): number | undefined =>
      to !== undefined && shareSpent(each, unit) >= 1 ? Math.max(to, limit[unit] ?? 0) : limit[unit];
    const budget = { usd: raise("usd", usd), tokens: raise("tokens", tokens) };
    return step && holdsBack(state, each) ? [{ step, budget }] : [];
  });
  const { limit } = runBudget(state);
  const budget = { usd: usd ?? limit.usd, tokens: tokens ?? limit.tokens };
  return { type: "unpaused", budget, included: included.length > 0 ? included : undefined };
}

function revision(state: State, { text, role, merge }: Extract<Request, { kind: "revise" }>): EventBody {
  const { id } = state.manifest;
  const { scope } = state.root;
  if (state.ended?.status !== "succeeded" && state.ended?.status !== "unmet") {
    throw new UserError(
      `run ${id} has not finished its steps, so there is nothing to revise yet`,
      `see what it needs: crew status ${id}`,
    );
  }
  if (!text.trim()) throw new UserError("say what should be changed");
  const chosen = role ?? repairRole(scope);
  if (!chosen || scope.team?.roles[chosen]?.access !== "write") {
    throw new UserError(
      role ? `the team has no role "${role}" that may write` : "the run's team has no role that may write",
      "name a role with `access: write`, or start a new run with a team that has one",
    );
  }
  const prompt = `The team's finished work is in these files. It has been reviewed, and these changes are wanted:\n\n${text}`;
  const step = { ...followUpStep(scope, "revise", prompt, chosen), allowEmpty: merge ? true : undefined };
  const work = merge && { ...merge, base: state.head.commit, merges: merge.commit };
  return { type: "steps-added", parent: "", steps: [step], origin: "revision", work };
}

function answer({ id, step }: Node, text: string): EventBody {
  if (step.kind !== "ask" || !step.output || !schemaProblem(step.output, text))
    return { type: "answered", step: id, text };
  // Nobody sees the newline that a form or a pipe adds.
  const problem = schemaProblem(step.output, text.trim());
  if (problem) throw new UserError(`that answer does not suit step "${id}": ${problem}`, "answer again");
  return { type: "answered", step: id, text: text.trim() };
}
