import type { StepStatus } from "../model/run.ts";

export type StepCounts = Partial<Record<StepStatus, number>>;

export const ORDER: StepStatus[] = [
  "done",
  "skipped",
  "running",
  "waiting",
  "pending",
  "deadlettered",
  "blocked",
  "cancelled",
];

export function countSteps(steps: Iterable<{ status: StepStatus }>): StepCounts {
  const counts: StepCounts = {};
  for (const { status } of steps) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** "3 done, 1 blocked" */
export function countsText(counts: StepCounts): string {
  return ORDER.flatMap((status) => (counts[status] ? `${counts[status]} ${status}` : [])).join(", ");
}
