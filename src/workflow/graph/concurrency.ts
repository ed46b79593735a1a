import type { Workflow } from "../../model/workflow.ts";

const DEFAULT_CONCURRENCY = 4;

export function concurrencyOf(workflow: Workflow, flag: number | undefined): number {
  return flag ?? workflow.maxConcurrency ?? workflow.team?.maxConcurrency ?? DEFAULT_CONCURRENCY;
}
