// The names that only this repository knows.
import { listWorkflows, loadWorkflow } from "../../runtime/load.ts";
import { listRuns } from "../../runtime/run-list.ts";
import { openSite } from "../../runtime/site.ts";
import { resolveRun, StoredRun } from "../../runtime/stored.ts";

export interface Candidate {
  value: string;
  about: string;
}

/** Enough to choose from, and few enough to read while a person waits. */
const MAX_RUNS = 50;

export async function runNames(): Promise<Candidate[]> {
  return listRuns(await openSite(), MAX_RUNS).map((run) => ({
    value: run.run,
    about: "workflow" in run ? `${run.workflow}, ${run.status}` : run.status,
  }));
}

export async function stepNames(run: string | undefined): Promise<Candidate[]> {
  const site = await openSite();
  const { steps } = new StoredRun(site, resolveRun(site, run)).view();
  return steps.map(({ id, status }) => ({ value: id, about: status }));
}

export function workflowNames(): Candidate[] {
  return listWorkflows(process.cwd()).map(({ name, bundled }) => ({ value: name, about: bundled ? "bundled" : "" }));
}

export function inputNames(fileOrName: string): Candidate[] {
  const inputs = loadWorkflow(fileOrName, { cwd: process.cwd() }).workflow?.inputs ?? {};
  return Object.entries(inputs).map(([name, { description = "" }]) => ({ value: `${name}=`, about: description }));
}
