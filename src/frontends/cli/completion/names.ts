// The names that only this repository knows.
import { listWorkflows, loadWorkflow } from "../../../runs/load/load.ts";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { listRuns } from "../../../runs/store/run-list.ts";
import { openSite } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";

export interface Candidate {
  value: string;
  about: string;
}

/** Enough to choose from, and few enough to read while a person waits. */
const MAX_RUNS = 50;

export function runNames(): Candidate[] {
  return listRuns(openSite(), MAX_RUNS).map((run) => ({
    value: run.run,
    about: "workflow" in run ? `${run.workflow}, ${run.status}` : run.status,
  }));
}

export function stepNames(run: string | undefined): Candidate[] {
  const site = openSite();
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
