import type { JSX } from "preact";
import { formatDuration } from "../../../../model/text.ts";
import type { Effectiveness } from "../../../../views/effectiveness.ts";
import type { Span, TimelineRow } from "../../../../views/timeline.ts";
import { useDocument } from "../api.ts";
import { useRunClock } from "../hooks.ts";
import { Await, Empty } from "../parts/notes.tsx";
import { toneOf } from "../parts/status.tsx";
import { Windowed } from "../parts/windowed.tsx";
import { href, stepHref } from "../route.ts";
import { useStepKeys } from "./steps.tsx";
import type { TabProps } from "./tab.ts";

const TICKS = [0, 0.25, 0.5, 0.75];
/** Effectiveness replays the whole journal, so it is not asked for at every event. */
const REPLAY_MS = 5000;

export function Timeline({ run, selected }: TabProps): JSX.Element {
  const loaded = useDocument<{ rows: TimelineRow[] }>(`runs/${run.run}/timeline`, run.version);
  const period = `${run.status} ${Math.floor(run.updatedAt / REPLAY_MS)}`;
  const { data: measured } = useDocument<Effectiveness>(`runs/${run.run}/effectiveness`, period);
  const end = useRunClock(run, 250);
  const total = Math.max(1, end - run.startedAt);
  const critical = new Set(measured?.criticalPath.steps);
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
            {measured?.findings.map(({ text, advice }) => (
              <p key={text} class="finding prose">
                {text} <span class="dim">{advice}</span>
              </p>
            ))}
          </section>
        )
      }
    </Await>
  );
}
