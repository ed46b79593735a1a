import type { JSX } from "preact";

interface Props {
  label: string;
  names: string[];
  current: string;
  counts?: Record<string, number>;
  onPick(name: string): void;
}

export function Tabs({ label, names, current, counts = {}, onPick }: Props): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {names.map((name) => (
        <button key={name} type="button" aria-current={name === current} onClick={() => onPick(name)}>
          {name}
          {Boolean(counts[name]) && <span class="count">{counts[name]}</span>}
        </button>
      ))}
    </nav>
  );
}
