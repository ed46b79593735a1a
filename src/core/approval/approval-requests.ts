import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../model/errors.ts";
import type { EventBody } from "../../model/events.ts";
import { isObject, type Json } from "../../model/json.ts";
import type { Request } from "../../model/request.ts";
import { listSome } from "../../model/text.ts";
import { lintPlan } from "../../workflow/lint/planned-tasks.ts";
import { checkRoom } from "../expressions/expansion.ts";
import { planRulesOf } from "../jobs/attempt-job.ts";
import { tasksOf } from "../reduce/steps.ts";
import { childrenOf, hasFailed } from "../state/nodes.ts";
import type { Node, State } from "../state/state.ts";
import type { Turn } from "../state/turn.ts";
import { approvalHash } from "./approval.ts";
import { namesApproval } from "./trail.ts";

type ApprovalRequest = Extract<
  Request,
  { kind: "approve" | "edit-plan" | "request-changes" | "reject" | "lift-rejection" }
>;

export function checkApprovalRequest(turn: Turn, request: ApprovalRequest): EventBody {
  const { state } = turn;
  const { id } = state.manifest;
  if (request.kind === "lift-rejection") {
    if (!state.rejected) throw new UserError(`run ${id} is not rejected`, `see where it stands: crew status ${id}`);
    return { type: "rejection-lifted" };
  }
  const subjects = state.approval?.status === "pending" ? state.approval.subjects : undefined;
  // Worked out afresh, so that a journal from elsewhere cannot pass off one plan under another's hash.
  const hash = subjects ? approvalHash(state, subjects) : state.approval?.hash;
  if (request.hash !== undefined && !(hash && namesApproval(state, request.hash, hash))) {
    throw new UserError(
      `the plan of run ${id} is not the one with the hash ${request.hash}`,
      state.approval?.foreign
        ? "an imported run takes the whole hash that it showed when it stopped; if this is that hash, the file was altered"
        : `read the present one: crew status ${id}`,
    );
  }
  switch (request.kind) {
    case "reject":
      return { type: "rejected", reason: request.reason };
    case "approve":
      if (!subjects || !hash)
        throw new UserError(`run ${id} has nothing that waits for approval`, `see what it needs: crew status ${id}`);
      return { type: "approved", subjects, hash: request.hash ?? hash, by: "person" };
    case "request-changes": {
      if (!request.text.trim()) throw new UserError("say what should be changed");
      const planner = pickPlanner(state, [...state.unapprovedPlans], request.step, "waits for approval");
      return { type: "changes-requested", step: planner.id, text: request.text };
    }
    case "edit-plan": {
      const open = [...state.nodes.values()].filter(
        (node) => node.step.kind === "agent" && node.children && !isFinished(node),
      );
      const preferred =
        state.unapprovedPlans.size > 0 && request.step === undefined ? [...state.unapprovedPlans] : open;
      return editPlan(turn, pickPlanner(state, preferred, request.step, "has unfinished tasks"), request.plan);
    }
  }
}

export function pickPlanner(state: State, planners: Node[], step: string | undefined, condition: string): Node {
  const matching = planners.filter(({ id }) => step === undefined || id === step);
  const [only] = matching;
  if (only && matching.length === 1) return only;
  const hint = planners.length > 0 ? `name one with --step: ${listSome(planners.map(({ id }) => id))}` : undefined;
  throw new UserError(`${only ? "more than one" : "no"} planner's plan in run ${state.manifest.id} ${condition}`, hint);
}

function editPlan(turn: Turn, planner: Node, plan: Json): EventBody {
  const rules = planRulesOf(turn, planner);
  const given = Array.isArray(plan) ? plan : isObject(plan) ? plan.tasks : undefined;
  if (!rules || !Array.isArray(given)) throw new UserError('an edited plan is a mapping with a list of "tasks"');
  const before = new Map(tasksOf(planner).map((task) => [task.id, task]));
  const children = childrenOf(planner);
  // Finished tasks may be left out of the file.
  const left = children.filter(
    (child) => isFinished(child) && !given.some((task) => isObject(task) && `${task.id}` === child.key),
  );
  const all = [...left.flatMap(({ key }) => before.get(key) ?? []), ...given];
  const linted = lintPlan({ tasks: all }, rules, rules.team);
  if ("problems" in linted)
    throw new UserError(
      `the edited plan has faults:\n${linted.problems.map((problem) => `  - ${problem}`).join("\n")}`,
    );

  const { tasks } = linted;
  checkRoom(turn.state, tasks.length - children.length);
  for (const child of children) {
    const edited = tasks.find(({ id }) => id === child.key);
    if (isDeepStrictEqual(edited, before.get(child.key))) continue;
    if (isFinished(child))
      throw new UserError(`task "${child.key}" has landed and cannot be changed`, "add another task instead");
    if (["running", "checking", "queued", "finishing"].includes(child.phase.name)) {
      throw new UserError(
        `task "${child.key}" is under way`,
        `stop it first: crew cancel ${turn.state.manifest.id} ${child.id}`,
      );
    }
  }
  return {
    type: "plan-edited",
    step: planner.id,
    tasks,
    hash: approvalHash(turn.state, [{ kind: "plan", step: planner.id }], tasks),
  };
}

function isFinished(node: Node): boolean {
  return node.phase.name === "ended" && !hasFailed(node);
}
