import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, wide, onClose, children }: Props): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("textarea, input, select")?.focus();
    // Closing it, rather than only removing it, gives the focus back to where it was.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} class={wide ? "wide" : ""} aria-label={title} onCancel={onClose}>
      <header class="bar">
        <h2 class="grow">{title}</h2>
        <CloseButton onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

export function CloseButton({ onClick }: { onClick(): void }): JSX.Element {
  return (
    <button type="button" class="quiet close" aria-label="Close" onClick={onClick}>
      ×
    </button>
  );
}
