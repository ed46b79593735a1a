import { listSome, oneLine, plural } from "../../../model/text.ts";
import type { ApprovalView } from "../../../views/approval.ts";
import { indented, joined } from "../../../views/text.ts";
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
        summary.trim() && indented(wrapped(summary, 2), "  "),
        ...tasks.map((task) => entry(task, wrapped(task.prompt, 6))),
      ],
      "\n",
    ),
  );
  if (steps.length > 0) {
    const title = plans.length > 0 ? "The workflow's own steps, which wait with it" : "Steps that wait for approval";
    // An agent step's prompt is the workflow author's own text, so its start is enough to know it by.
    const entries = steps.map((step) => entry(step, step.role ? wrapped(oneLine(step.does, 160), 6) : step.does));
    sections.push([paint("bold", title), ...entries].join("\n"));
  }
  return [...sections, paint("dim", `Hash: ${hash}`)].join("\n\n");
}

/** A terminal would break prose inside words. Commands are left alone, since a line break changes what they say. */
function wrapped(text: string, margin: number): string {
  const width = (process.stdout.columns ?? 0) - margin;
  if (width < 20) return text;
  const line = new RegExp(`(?=.{${width + 1}})(.{1,${width}}) `, "gy");
  return text.replace(/.+/g, (paragraph) => paragraph.replace(line, "$1\n"));
}
