import { listSome, oneLine, plural } from "../../model/text.ts";
import type { ApprovalView } from "../../views/approval.ts";
import { indented, joined } from "../../views/text.ts";
import type { Paint } from "./style.ts";

/** What waits for approval. Planned prompts and commands are shown whole, because the approval covers all of them. */
export function approvalText({ plans = [], steps = [], hash }: ApprovalView, paint: Paint): string {
  const entry = (step: { id: string; role?: string; writes?: string[]; dependsOn: string[] }, body: string): string => {
    const facts = joined(
      [
        step.role,
        step.writes?.length ? `writes ${step.writes.join(", ")}` : undefined,
        step.dependsOn.length > 0 && `after ${listSome(step.dependsOn)}`,
      ],
      " · ",
    );
    return `  ${paint("cyan", oneLine(step.id))}  ${paint("dim", oneLine(facts, Infinity))}\n${indented(body, "      ")}`;
  };
  const sections = plans.map(({ step, summary, tasks }) =>
    joined(
      [
        paint("bold", `The plan${plans.length > 1 ? ` of ${oneLine(step)}` : ""}: ${plural(tasks.length, "task")}`),
        summary.trim() && indented(summary, "  "),
        ...tasks.map((task) => entry(task, task.prompt)),
      ],
      "\n",
    ),
  );
  if (steps.length > 0) {
    const title = plans.length > 0 ? "The workflow's own steps, which wait with it" : "Steps that wait for approval";
    // An agent step's prompt is the workflow author's own text, so its start is enough to know it by.
    const entries = steps.map((step) => entry(step, step.role ? oneLine(step.does, 160) : step.does));
    sections.push([paint("bold", title), ...entries].join("\n"));
  }
  return [...sections, paint("dim", `Hash: ${hash}`)].join("\n\n");
}
