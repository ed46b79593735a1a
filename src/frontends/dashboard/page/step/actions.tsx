import type { JSX } from "preact";
import type { RunPage } from "../../../../views/dashboard/run-page.ts";
import type { StepPage } from "../../../../views/dashboard/step-page.ts";
import { Field } from "../parts/form.tsx";
import { ActionButton, FormButton } from "../run/controls.tsx";
import { EditPlan } from "../run/edit-plan.tsx";

export function StepActions({ run, step: page }: { run: RunPage; step: StepPage }): JSX.Element | null {
  const { id: step, status, kind, tasks, endedAt, withdrawable } = page;
  if (run.rejected || status === "done" || status === "skipped") return null;
  const ended = endedAt !== undefined;
  return (
    <>
      {ended && <ActionButton label="Retry" action={{ kind: "retry", step }} />}
      {tasks && <EditPlan run={run} step={step} tasks={tasks} />}
      {kind === "agent" && !tasks && (
        <FormButton
          label="Send a message"
          title={`Message to ${step}`}
          submit="Send"
          action={(values) => ({ kind: "send", step, text: values("text") ?? "" })}
        >
          <Field label="Message" help="The step's next attempt reads it.">
            <textarea name="text" rows={4} required />
          </Field>
        </FormButton>
      )}
      {status === "pending" && <ActionButton label="Move up" action={{ kind: "prioritize", step }} />}
      {withdrawable && <ActionButton label="Withdraw" action={{ kind: "cancel", step }} />}
      {!ended && status !== "cancelled" && (
        <FormButton
          label="Cancel the step"
          title={`Cancel ${step}`}
          look="danger"
          action={() => ({ kind: "cancel", step })}
        >
          <p>The steps that depend on it will not run. Its changes are kept, and it can be retried.</p>
        </FormButton>
      )}
    </>
  );
}
