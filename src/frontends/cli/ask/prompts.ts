// The questions that a run puts at a terminal.
import { setTimeout as sleep } from "node:timers/promises";
import { confirm, editor, input, select } from "@inquirer/prompts";
import { UserError } from "../../../model/errors.ts";
import type { Steering } from "../../../model/request.ts";
import { inert, listSome, oneLine } from "../../../model/text.ts";
import type { ApprovalView } from "../../../views/approval.ts";
import { indented } from "../../../views/text.ts";
import { note } from "../print.ts";
import { approvalText } from "../text/approval-text.ts";
import { painter } from "../text/style.ts";
import { parsePlan, planAsYaml } from "./plan-file.ts";
import { put } from "./terminal.ts";

/** Takes a person's decision, or throws a UserError that says why it cannot be taken. */
type Send = (request: Steering) => Promise<unknown>;

/** Shows what waits and sends the decision. Gives the request, or nothing for "decide later". */
export async function askForApproval(
  approval: ApprovalView,
  send: Send,
  signal?: AbortSignal,
): Promise<Steering | undefined> {
  const { plans = [] } = approval;
  const hash = approval.hash ?? undefined;
  const drafts = new Map<string, string>();
  note(`\n${approvalText(approval, painter(process.stderr))}\n`);
  const forPlans = (kind: "edit" | "changes", name: string): Choice[] =>
    plans.map((plan) => ({ name: plans.length > 1 ? `${name} (${oneLine(plan.step)})` : name, value: { kind, plan } }));
  // Typing a letter picks the choice that starts with it, so "y" and "n" do what they say.
  const choices: Choice[] = [
    { name: "Yes, approve", value: { kind: "approve" } },
    ...forPlans("edit", "Edit the plan in $EDITOR"),
    ...forPlans("changes", "Ask the planner for changes"),
    { name: "Not now: decide later", value: { kind: "later" } },
    { name: "Reject", value: { kind: "reject" } },
  ];

  /** Nothing if the person thinks better of it. */
  const requestFor = async (choice: Decision): Promise<Steering | undefined> => {
    if (!("plan" in choice)) return { kind: choice.kind, hash };
    const { step, tasks } = choice.plan;
    if (choice.kind === "changes") {
      const text = await put(input, { message: "What should change?" }, signal);
      return { kind: "request-changes", text, step, hash };
    }
    const draft = drafts.get(step) ?? planAsYaml(tasks);
    // No signal: nothing takes the terminal from an open editor.
    const text = await put(editor, { message: "Plan", default: draft, postfix: ".yaml", waitForUserInput: false });
    drafts.set(step, text);
    const plan = parsePlan("plan", text);
    // Leaving an editor is not a decision: it may have been abandoned, or have failed to start.
    const changed = text !== planAsYaml(tasks);
    const message = changed ? "Approve the plan as you edited it?" : "You changed nothing. Approve the plan?";
    return (await put(confirm, { message, default: changed }, signal))
      ? { kind: "edit-plan", plan, step, hash }
      : undefined;
  };

  await dropTypeAhead();
  for (;;) {
    const choice = await put(select<Choice["value"]>, { message: "Go ahead?", choices }, signal);
    if (choice.kind === "later") return undefined;
    try {
      const request = await requestFor(choice);
      if (!request) continue;
      await send(request);
      return request;
    } catch (error) {
      // A faulty edit is kept for another try.
      if (!(error instanceof UserError) || error.exitCode !== 2 || !("plan" in choice)) throw error;
      note(inert(error.message));
    }
  }
}

type Decision =
  { kind: "approve" | "reject" } | { kind: "edit" | "changes"; plan: NonNullable<ApprovalView["plans"]>[number] };

interface Choice {
  name: string;
  value: Decision | { kind: "later" };
}

/** Gives the request, or nothing for an empty answer. */
export async function askForAnswer(
  step: string,
  question: string,
  send: Send,
  signal: AbortSignal,
): Promise<Steering | undefined> {
  note(`\n${painter(process.stderr)("bold", `${oneLine(step)} asks:`)}\n${indented(question, "  ")}`);
  await dropTypeAhead();
  const message = "Your answer (empty to decide later):";
  const text = await put(input, { message }, signal);
  if (!text.trim()) return undefined;
  const request: Steering = { kind: "answer", step, text };
  await send(request);
  return request;
}

export function askAboutDirty(paths: string[]): Promise<boolean> {
  note(`You have uncommitted changes: ${inert(listSome(paths))}`);
  const choices = [
    { name: "Leave them out and start from HEAD (--base HEAD)", value: false },
    { name: "Bring them along, with untracked files (--include-dirty)", value: true },
  ];
  return put(select<boolean>, { message: "What should the run start from?", choices });
}

/** An Enter that was pressed before the question appeared must not answer it. */
async function dropTypeAhead(): Promise<void> {
  const drop = (): void => {};
  process.stdin.on("data", drop).resume();
  await sleep(20);
  process.stdin.off("data", drop).pause();
}
