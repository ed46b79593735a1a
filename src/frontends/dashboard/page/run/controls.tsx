// Buttons that act on the run: at once, or after a form in a dialog.
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Posted } from "../../../../views/dashboard/protocol.ts";
import { Form, useAttempt, type Values } from "../parts/form.tsx";
import { ProblemNote } from "../parts/notes.tsx";

export interface Controls {
  act(action: Posted): Promise<unknown>;
  /** The dialog outlives the button that opened it, so a change in the run loses nothing that was typed. */
  open(dialog: { title: string; wide?: boolean; body: JSX.Element } | undefined): void;
}

export const ControlsContext = createContext<Controls | undefined>(undefined);

export function useControls(): Controls {
  return useContext(ControlsContext) as Controls;
}

export function ActionButton(props: { label: string; action: Posted; primary?: boolean }): JSX.Element {
  const { act, open } = useControls();
  const { busy, attempt } = useAttempt((problem) =>
    open({ title: props.label, body: <ProblemNote problem={problem} /> }),
  );
  return (
    <button
      type="button"
      class={props.primary ? "primary" : ""}
      aria-busy={busy}
      onClick={() => attempt(() => act(props.action))}
    >
      {props.label}
    </button>
  );
}

interface FormButtonProps {
  label: string;
  title: string;
  submit?: string;
  look?: "primary" | "danger";
  wide?: boolean;
  /** It is the one from when the dialog opened, so it acts on what the page showed then. */
  action(values: Values): Posted;
  children?: ComponentChildren;
}

export function FormButton({
  label,
  title,
  submit = label,
  look,
  wide,
  action,
  children,
}: FormButtonProps): JSX.Element {
  const { act, open } = useControls();
  const body = (
    <Form
      submit={submit}
      danger={look === "danger"}
      onSubmit={(values) => act(action(values)).then(() => open(undefined))}
    >
      {children}
    </Form>
  );
  return (
    <button type="button" class={look === "primary" ? look : ""} onClick={() => open({ title, wide, body })}>
      {label}…
    </button>
  );
}
