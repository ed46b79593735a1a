import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inert } from "../../../../model/text.ts";
import type { PlannedTask } from "../../../../model/workflow.ts";
import type { RunPage } from "../../../../views/dashboard/run-page.ts";
import { Field, Options, type Values } from "../parts/form.tsx";
import { FormButton } from "./controls.tsx";

export function EditPlan({ run, step, tasks }: { run: RunPage; step: string; tasks: PlannedTask[] }): JSX.Element {
  const hash = (run.approval.status === "pending" && run.approval.hash) || undefined;
  return (
    <FormButton
      wide
      label="Edit the plan"
      title="Edit the plan"
      submit="Save and approve"
      action={(values) => ({ kind: "edit-plan", hash, step, plan: { tasks: tasksFrom(values, tasks) } })}
    >
      <TaskFields tasks={tasks} roles={run.roles} />
    </FormButton>
  );
}

function TaskFields({ tasks, roles }: { tasks: PlannedTask[]; roles: string[] }): JSX.Element {
  const [rows, setRows] = useState(tasks.map((task, key) => ({ task, key })));
  const blank: PlannedTask = { id: "", role: tasks[0]?.role ?? "", prompt: "", writes: [], dependsOn: [] };
  const choices = [...new Set([...tasks.map(({ role }) => role), ...roles])];
  return (
    <>
      <input type="hidden" name="count" value={rows.length} />
      {rows.map(({ task, key }, index) => (
        <fieldset key={key} class="card stack tight pad" aria-label={`Task ${index + 1}`}>
          <div class="columns">
            <Field label="Id">
              <input name={`${index}.id`} class="mono" required defaultValue={task.id} />
            </Field>
            <Field label="Role">
              <select name={`${index}.role`}>
                <Options values={[task.role, ...choices.filter((role) => role !== task.role)]} />
              </select>
            </Field>
            <Field label="After" help="one id a line">
              <textarea name={`${index}.dependsOn`} class="mono" rows={1} defaultValue={task.dependsOn.join("\n")} />
            </Field>
            <Field label="Writes" help="one glob a line">
              <textarea name={`${index}.writes`} class="mono" rows={1} defaultValue={task.writes.join("\n")} />
            </Field>
          </div>
          <div class="bar">
            <textarea
              name={`${index}.prompt`}
              aria-label="Prompt"
              class="grow"
              rows={2}
              required
              defaultValue={inert(task.prompt)}
            />
            <button type="button" class="quiet" onClick={() => setRows(rows.filter((row) => row.key !== key))}>
              Remove
            </button>
          </div>
        </fieldset>
      ))}
      <button
        type="button"
        class="more"
        onClick={() => setRows([...rows, { task: blank, key: (rows.at(-1)?.key ?? 0) + 1 }])}
      >
        Add a task
      </button>
    </>
  );
}

/** A prompt is shown with its control characters spelt out, and one that was not edited keeps them. */
function tasksFrom(values: Values, before: PlannedTask[]): PlannedTask[] {
  const untouched = new Map(before.map(({ prompt }) => [inert(prompt), prompt]));
  return Array.from({ length: Number(values("count")) }, (_, index) => {
    const text = (name: string): string => values(`${index}.${name}`) ?? "";
    const lines = (name: string): string[] =>
      text(name)
        .split("\n")
        .flatMap((line) => line.trim() || []);
    return {
      id: text("id"),
      role: text("role"),
      prompt: untouched.get(text("prompt")) ?? text("prompt"),
      writes: lines("writes"),
      dependsOn: lines("dependsOn"),
    };
  });
}
