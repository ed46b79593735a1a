import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { useKeys } from "../hooks.ts";

export function Filter({ label, onChange }: { label: string; onChange(text: string): void }): JSX.Element {
  const element = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => element.current?.focus() });
  return (
    <input
      ref={element}
      class="filter"
      type="search"
      aria-label={label}
      placeholder={label}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

/** Every word of the filter is in one of the texts. */
export function matches(filter: string, texts: (string | null | undefined)[]): boolean {
  if (!filter) return true;
  const all = texts.join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(" ")
    .every((word) => all.includes(word));
}
