import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { countSteps } from "../../../../views/counts.ts";
import type { StepLine } from "../../../../views/dashboard/run-page.ts";
import { type Box, layoutGraph } from "../../../../views/graph.ts";
import { joined } from "../../../../views/text.ts";
import { Mark, Meter, toneOf } from "../parts/status.tsx";
import { stepHref } from "../route.ts";

/** Below this the labels are hard to read, and the graph scrolls instead. */
const MIN_SCALE = 0.75;
const PADDING = 16;

interface Props {
  steps: StepLine[];
  selected?: string;
  onGroup(steps: string[]): void;
}

export function Graph({ steps, selected, onGroup }: Props): JSX.Element {
  const element = useRef<HTMLElement>(null);
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    const frame = element.current as HTMLElement;
    const measure = (): void => setRoom(frame.offsetWidth - 2 * PADDING - 2);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(frame);
    measure();
    return () => observer.disconnect();
  }, []);
  // Most events change only a status, and those move nothing.
  const shape = JSON.stringify(steps.map(({ id, dependsOn }) => [id, dependsOn]));
  const { width, height, boxes, edges } = useMemo(() => layoutGraph(steps), [shape]);
  const byId = new Map(steps.map((step) => [step.id, step]));
  const zoom = Math.max(MIN_SCALE, Math.min(1, room / width));
  return (
    <section ref={element} class="card graph" aria-label="Graph" style={{ padding: PADDING }}>
      <div style={{ width, height, zoom }}>
        {boxes.map((box) => {
          const members = box.steps.flatMap((id) => byId.get(id) ?? []);
          const current = selected !== undefined && box.steps.includes(selected);
          return <Node key={box.key} box={box} members={members} current={current} onGroup={onGroup} />;
        })}
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(({ from, to, path }) => (
            <path key={`${from} ${to}`} d={path} class={from === selected || to === selected ? "near" : ""} />
          ))}
        </svg>
      </div>
    </section>
  );
}

function Node(props: Pick<Props, "onGroup"> & { box: Box; members: StepLine[]; current: boolean }): JSX.Element {
  const { box, members, current } = props;
  const style = { left: box.x, top: box.y, width: box.width, height: box.height };
  const { id, status, role, kind, attempts } = members[0] as StepLine;
  if (box.kind === "group") {
    const counts = countSteps(members);
    return (
      <button
        type="button"
        class="node group"
        style={style}
        aria-current={current}
        onClick={() => props.onGroup(box.steps)}
      >
        <span class="bar">
          <b class="grow">{box.label}</b>
          <small class="dim">{counts.done ?? 0} done</small>
        </span>
        <Meter counts={counts} />
      </button>
    );
  }
  return (
    <a class={`node ${box.kind} ${toneOf(status)}`} style={style} href={stepHref(id)} aria-current={current} title={id}>
      <Mark status={status} />
      <b class="clip">{box.label}</b>
      <small class="dim clip">{joined([role ?? kind, attempts > 1 && `${attempts} tries`], " · ")}</small>
    </a>
  );
}
