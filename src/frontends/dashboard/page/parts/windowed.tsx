import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const SPARE_ROWS = 10;

interface Props<T> {
  items: T[];
  rowHeight: number;
  /** The index to keep in view. */
  current?: number;
  children(item: T, index: number): JSX.Element;
}

/** A list that draws only the rows that could be in view. */
export function Windowed<T>({ items, rowHeight, current = -1, children }: Props<T>): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const [row, setRow] = useState(0);
  useLayoutEffect(() => {
    const list = element.current;
    if (!list || current < 0) return;
    const top = current * rowHeight;
    list.scrollTop = Math.max(top + rowHeight - list.clientHeight, Math.min(top, list.scrollTop));
  }, [current, rowHeight]);
  const first = Math.max(0, Math.min(row, items.length) - SPARE_ROWS);
  const shown = items.slice(first, first + Math.ceil(innerHeight / rowHeight) + 2 * SPARE_ROWS);
  return (
    <div
      class="windowed"
      ref={element}
      onScroll={(event) => setRow(Math.floor(event.currentTarget.scrollTop / rowHeight))}
    >
      <div style={{ height: items.length * rowHeight, paddingTop: first * rowHeight, "--row": `${rowHeight}px` }}>
        {shown.map((item, index) => children(item, first + index))}
      </div>
    </div>
  );
}
