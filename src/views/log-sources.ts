// Which files `crew logs` prints, and under which headings.
import { lineage } from "../core/state/nodes.ts";
import type { JobRecord, State } from "../core/state/state.ts";
import { findStep } from "../core/steering/requests.ts";
import { RUN_FILES } from "../model/run.ts";
import { formatDuration, listSome, oneLine } from "../model/text.ts";
import { gateTitle, joined } from "./text.ts";

export interface LogFilter {
  /** A step, with everything below it, or a gate. */
  step?: string;
  attempt?: number;
  prompt?: boolean;
}

export interface LogSource {
  job: number;
  kind: "attempt" | "gate";
  steps: string[];
  gate?: string;
  attempt?: number;
  /** Null while it runs. */
  outcome: string | null;
  title: string;
  /** Relative to the run's folder. */
  file: string;
}

/** Throws if the name is neither a step's nor a gate's. */
export function checkLogName(state: State, name: string): void {
  const isGate = Object.hasOwn(state.manifest.workflow.gates, name) || state.jobs.some((job) => gateOf(job) === name);
  if (!isGate) findStep(state, name);
}

/** The job as it stands now, if the filter wants it. */
export function sourceOf(state: State, job: JobRecord, { step, attempt, prompt }: LogFilter): LogSource | undefined {
  if (prompt && !job.agent) return undefined;
  const all = job.kind === "attempt" ? job.nodes.map(({ id }) => id) : job.step ? [job.step] : [];
  const within = (id: string): boolean => {
    const node = state.nodes.get(id);
    return id === step || (node !== undefined && lineage(node).some((at) => at.id === step));
  };
  const [first] = step === undefined || gateOf(job) === step ? all : all.filter(within);
  if (step !== undefined && first === undefined && gateOf(job) !== step) return undefined;
  // A step's gate belongs to the attempt whose work it judged.
  const record = state.history.get(first ?? "")?.findLast((earlier) => earlier.job.id <= job.id);
  if (attempt !== undefined && record?.attempt !== attempt) return undefined;

  const result = job.kind === "attempt" ? record?.result : undefined;
  const gateOutcome = job.kind === "gate" && job.result && (job.result.verdict ?? "no verdict");
  const outcome = gateOutcome || (result?.outcome === "failed" ? `failed (${result.failure.kind})` : result?.outcome);
  const title = joined([
    job.kind === "gate" ? gateTitle(job) : listSome(all),
    record && record.round > 1 && `round ${record.round}`,
    job.kind === "attempt" && job.adopt ? "moved onto the tip" : record && `attempt ${record.attempt}`,
    job.agent?.name,
    job.worker && `on ${job.worker}`,
    outcome,
    job.endedAt !== undefined && formatDuration(job.endedAt - job.startedAt),
  ]);
  return {
    job: job.id,
    kind: job.kind,
    steps: all,
    gate: gateOf(job),
    attempt: record?.attempt,
    outcome: outcome ?? null,
    title: oneLine(title, 400),
    file: (prompt ? RUN_FILES.prompt : RUN_FILES.log)(job.id),
  };
}

function gateOf(job: JobRecord): string | undefined {
  return job.kind === "gate" ? job.gate : undefined;
}
