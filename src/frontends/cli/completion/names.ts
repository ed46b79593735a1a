// The names that only this repository knows.

import { readRun } from "../../../service/find.ts";
import { listRuns } from "../../../service/list.ts";
import { listWorkflows, loadWorkflow } from "../../../service/load/load.ts";
import { openSite } from "../../../service/site.ts";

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
  const { steps } = readRun(openSite(), run).view();
  return steps.map(({ id, status }) => ({ value: id, about: status }));
}

export function workflowNames(): Candidate[] {
  return listWorkflows(process.cwd()).map(({ name, bundled }) => ({ value: name, about: bundled ? "bundled" : "" }));
}

export function inputNames(fileOrName: string): Candidate[] {
  const inputs = loadWorkflow(fileOrName, { cwd: process.cwd() }).workflow?.inputs ?? {};
  return Object.entries(inputs).map(([name, { description = "" }]) => ({ value: `${name}=`, about: description }));
}
