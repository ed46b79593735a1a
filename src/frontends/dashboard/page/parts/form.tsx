import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Problem } from "../../../../views/dashboard/protocol.ts";
import { problemOf } from "../api.ts";
import { ProblemNote } from "./notes.tsx";

/** A field's text, or undefined if it is blank or unticked. */
export type Values = (name: string) => string | undefined;

export function numberFrom(text: string | undefined): number | undefined {
  return text === undefined ? undefined : Number(text);
}

interface Props {
  submit: string;
  danger?: boolean;
  onSubmit(values: Values): Promise<unknown>;
  children?: ComponentChildren;
}

/** Keeps what was typed when the server refuses, and shows why. */
export function Form({ submit, danger, onSubmit, children }: Props): JSX.Element {
  const [problem, setProblem] = useState<Problem>();
  const { busy, attempt } = useAttempt(setProblem);
  const send = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    setProblem(undefined);
    attempt(() => onSubmit((name) => `${data.get(name) ?? ""}` || undefined));
  };
  const sendByKey = (event: JSX.TargetedKeyboardEvent<HTMLFormElement>): void => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  };
  return (
    <form class="stack" onSubmit={send} onKeyDown={sendByKey}>
      {children}
      {problem && <ProblemNote problem={problem} />}
      <div class="bar send">
        <button type="submit" class={danger ? "danger" : "primary"} aria-busy={busy}>
          {submit}
        </button>
      </div>
    </form>
  );
}

/** One request at a time. */
export function useAttempt(onProblem: (problem: Problem) => void): {
  busy: boolean;
  attempt(work: () => Promise<unknown>): void;
} {
  const [busy, setBusy] = useState(false);
  const attempt = (work: () => Promise<unknown>): void => {
    if (busy) return;
    setBusy(true);
    work()
      .catch((error: unknown) => onProblem(problemOf(error)))
      .finally(() => setBusy(false));
  };
  return { busy, attempt };
}

export function Field(props: { label: string; help?: string; children: ComponentChildren }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      <span>
        <b>{props.label}</b> {props.help && <span class="dim">{props.help}</span>}
      </span>
      {props.children}
    </label>
  );
}

export function Tick({ name, label }: { name: string; label: string }): JSX.Element {
  return (
    <label class="bar">
      <input type="checkbox" name={name} />
      {label}
    </label>
  );
}

export function Options({ values }: { values: string[] }): JSX.Element {
  return (
    <>
      {values.map((value) => (
        <option key={value} value={value}>
          {value}
        </option>
      ))}
    </>
  );
}
