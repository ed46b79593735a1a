import type { JSX } from "preact";
import { useState } from "preact/hooks";

interface Props<T> {
  items: T[];
  size?: number;
  children(item: T, index: number): JSX.Element;
}

/** A list of rows of any height that starts short. */
export function Paged<T>({ items, size = 50, children }: Props<T>): JSX.Element {
  const [count, setCount] = useState(size);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && (
        <button type="button" class="more" onClick={() => setCount(count * 4)}>
          Show more ({items.length - count} left)
        </button>
      )}
    </>
  );
}
