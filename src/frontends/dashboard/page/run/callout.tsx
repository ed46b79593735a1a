import type { ComponentChildren, JSX } from "preact";
import { Mark, toneOf } from "../parts/status.tsx";

interface Props {
  status: string;
  title: string;
  subject?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Callout({ status, title, subject, actions, children }: Props): JSX.Element {
  return (
    <section class={`card callout ${toneOf(status)}`} aria-label={title}>
      <header class="bar wrap">
        <Mark status={status} />
        <h2>{title}</h2>
        {subject}
        <span class="grow" />
        <div class="bar wrap">{actions}</div>
      </header>
      <div class="stack tight pad">{children}</div>
    </section>
  );
}
