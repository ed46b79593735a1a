import type { JSX } from "preact";
import { formatDuration } from "../../model/text.ts";
import type { TimelinePage } from "../../views/dashboard/protocol.ts";
import type { Span } from "../../views/timeline.ts";
import { useDocument } from "../api.ts";
import { useNow } from "../hooks.ts";
import { Await, Empty } from "../parts/notes.tsx";
import { toneOf } from "../parts/status.tsx";
import { Windowed } from "../parts/windowed.tsx";
import { href, stepHref } from "../route.ts";
import type { TabProps } from "./screen.tsx";
import { useStepKeys } from "./steps.tsx";

const TICKS = [0, 0.25, 0.5, 0.75];

export function Timeline({ run, selected }: TabProps): JSX.Element {
  const loaded = useDocument<TimelinePage>(`runs/${run.run}/timeline`, run.version);
  const now = useNow(run.live, 250);
  const end = run.live ? now : run.updatedAt;
  const total = Math.max(1, end - run.startedAt);
  const critical = new Set(loaded.data?.critical);
  const current = useStepKeys(loaded.data?.rows.map(({ step }) => step) ?? [], selected);
  const bar = (span: Span): JSX.Element => {
    const length = Math.max(0, (span.end ?? end) - span.start);
    return (
      <i
        key={span.job}
        class={`span ${span.kind} ${toneOf(span.outcome)}`}
        title={`${span.label}: ${span.outcome}, ${formatDuration(length)}`}
        style={{ left: `${((span.start - run.startedAt) / total) * 100}%`, width: `${(length / total) * 100}%` }}
      />
    );
  };
  return (
    <Await loaded={loaded}>
      {({ rows }) =>
        rows.length === 0 ? (
          <Empty>Nothing has run yet.</Empty>
        ) : (
          <section class="card timeline" aria-label="Timeline">
            <header class="time-row dim">
              <span>{formatDuration(total)} in all</span>
              <span class="ticks">
                {TICKS.map((share) => (
                  <span key={share}>{share === 0 ? "0" : formatDuration(share * total)}</span>
                ))}
              </span>
            </header>
            <Windowed items={rows} rowHeight={28} current={current}>
              {({ step, label, spans }) => (
                <a
                  key={`${step === null} ${label}`}
                  class={`row time-row ${step !== null && critical.has(step) ? "critical" : ""}`}
                  href={step === null ? href({ run: run.run, tab: "Gates" }) : stepHref(step)}
                  aria-current={step === selected}
                >
                  <span class={step === null ? "dim clip" : "mono clip"}>{label}</span>
                  <span class="track">{spans.map(bar)}</span>
                </a>
              )}
            </Windowed>
            <footer class="bar wrap legend dim">
              <span class="bar">
                <i class="span attempt idle" /> attempt
              </span>
              <span class="bar">
                <i class="span gate idle" /> gate
              </span>
              <span class="critical">critical path</span>
            </footer>
          </section>
        )
      }
    </Await>
  );
}
