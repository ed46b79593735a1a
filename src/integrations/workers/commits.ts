// The commits and refs that jobs and results name.
import type { Job, JobResult } from "../../model/job.ts";

export function commitsOf(job: Job): string[] {
  const more =
    job.kind === "gate"
      ? [job.diffBase, ...((job.action.kind === "agent" && job.action.choices) || []).map(({ commit }) => commit)]
      : job.tasks.flatMap(({ carry }) => [carry?.commit, carry?.base, carry?.merges]);
  const { revision, base, since = [], artifacts = [] } = job.checkout ?? {};
  const named = [revision?.commit, base, ...since, ...artifacts, ...more];
  return [...new Set(named.filter((commit) => commit !== undefined))];
}

/** A job's result, with the refs that doing it made and their commits. */
export interface Outcome {
  result: JobResult;
  refs: Record<string, string>;
  /** Holds the commits that it made in submodules. */
  parcel?: string;
}

export function commitsIn({ refs }: Outcome): string[] {
  return [...new Set(Object.values(refs))];
}
