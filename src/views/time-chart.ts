// A timeline laid out on an axis of work: waits take no room on it, and a merge's gates come on top.

import { addUsage, NO_USAGE } from "../model/failure.ts";
import { groupBy } from "../model/group-by.ts";
import { formatDuration } from "../model/text.ts";
import type { Pause, Time } from "./effectiveness/clock.ts";
import { covered, type Interval } from "./effectiveness/intervals.ts";
import type { Span } from "./spans.ts";
import { costOf, joined } from "./text.ts";
import type { Timeline, TimelineRow } from "./timeline.ts";

export interface TimeChart {
  /** The axis is as long as both together. */
  workMs: number;
  mergeMs: number;
  /** A line for each kind of wait, with its places on the axis in percent. */
  waits: { label: string; ms: number; places: number[] }[];
  bar(span: Span): { left: number; width: number; title: string };
}

const WAITS: Record<Pause, string> = {
  approval: "waiting for approval",
  answer: "waiting for an answer",
  "hand-back": "waiting for your files",
  budget: "waiting for budget",
  provider: "waiting for a provider",
  paused: "paused",
  interrupted: "interrupted",
  ended: "ended, then taken up again",
};
/** Shorter ones are crew's own bookkeeping. */
const MIN_WAIT_MS = 100;

export function timeChart({ rows, startedAt, idle }: Timeline, past: Time["pauses"], now: number): TimeChart {
  const pauses = [...past];
  // The two documents may have been made at different moments.
  if (idle) pauses.push([Math.max(idle.from, past.at(-1)?.[1] ?? 0), now, idle.why]);
  const merging = rows.flatMap(({ spans }) => spans.filter(({ purpose }) => purpose === "merge"));
  const workAt = (at: number): number =>
    pauses.reduce((ms, [from, to]) => ms - Math.max(0, Math.min(to, at) - from), at - startedAt);
  const mergeAt = (at: number): number =>
    covered(merging.map(({ start, end }): Interval => [start, Math.min(end ?? now, at)]));
  const [workMs, mergeMs] = [Math.max(0, workAt(now)), mergeAt(now)];
  const offset = (at: number): number => Math.max(0, Math.min(workAt(at), workMs)) + mergeAt(at);
  const percent = (ms: number): number => (100 * ms) / Math.max(1, workMs + mergeMs);

  const shown = idle?.why === "ended" ? past : pauses;
  const waits = [...groupBy(shown, ([, , why]) => why)].map(([why, all]) => ({
    label: WAITS[why],
    ms: all.reduce((sum, [from, to]) => sum + Math.max(0, to - from), 0),
    places: all.map(([from]) => percent(offset(from))),
  }));
  return {
    workMs,
    mergeMs,
    waits: waits.filter(({ ms }) => ms >= MIN_WAIT_MS),
    bar({ label, outcome, start, end, usage, notes }) {
      const [from, to] = [offset(start), offset(Math.max(start, end ?? now))];
      const facts = joined([outcome, formatDuration(to - from), usage && costOf(usage)]);
      return { left: percent(from), width: percent(to - from), title: [`${label}: ${facts}`, ...notes].join("; ") };
    },
  };
}

/** In dollars, or in tokens for an agent that names no price. Empty when nothing was spent. */
export function rowCost({ spans }: TimelineRow): string {
  const total = spans.reduce((sum, { usage = NO_USAGE }) => addUsage(sum, usage), NO_USAGE);
  return costOf(total.usd > 0 ? { ...NO_USAGE, usd: total.usd } : { ...total, cachedTokens: 0 });
}

export function chartTotal({ workMs, mergeMs }: TimeChart): string {
  return joined([`${formatDuration(workMs)} of work`, mergeMs > 0 && `${formatDuration(mergeMs)} of merge gates`]);
}
