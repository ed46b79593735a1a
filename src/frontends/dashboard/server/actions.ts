// What a person asks of a run. The run is driven by a process of its own, so that it outlives the dashboard.
import { join } from "node:path";
import { reviseRun } from "../../../delivery/revise.ts";
import { UserError } from "../../../model/errors.ts";
import type { Request } from "../../../model/request.ts";
import type { Step } from "../../../model/workflow.ts";
import { loadAddedSteps } from "../../../runs/load/load.ts";
import type { Site } from "../../../runs/store/site.ts";
import type { StoredRun } from "../../../runs/store/stored.ts";
import { topSteps } from "../../../runs/store/top-steps.ts";
import { cancelRun, ensureDriven, sendRequest } from "../../../service/steer.ts";
import type { Action } from "../../../views/dashboard/protocol.ts";
import { countFaults, formatText } from "../../../workflow/lint/format-text.ts";
import { hasErrors } from "../../../workflow/lint/lint.ts";
import type { OpenRuns } from "./watch.ts";

/** The actions after which a run goes on. */
const GOES_ON: Action["kind"][] = [
  "approve",
  "edit-plan",
  "request-changes",
  "answer",
  "add",
  "revise",
  "retry",
  "resume",
];

type Steering = Exclude<Action, { kind: "merge" }>;

export async function act(site: Site, runs: OpenRuns, run: StoredRun, action: Steering): Promise<void> {
  if (GOES_ON.includes(action.kind)) {
    await runs.starting(run.id, async () => {
      if (!(await send(site, run, action)).live) await ensureDriven(site, run.id, action.kind);
    });
  } else if (action.kind === "cancel" && action.step === undefined && !runs.isLive(run.id)) {
    // Only without a process: one that lives stops its own steps, which may take a while and shows on the page.
    await cancelRun(site, run.id);
  } else await send(site, run, action);
}

function send(site: Site, run: StoredRun, action: Steering): Promise<{ live: boolean }> {
  if (action.kind === "revise") return reviseRun(site, run.id, action.text);
  const request: Request = action.kind === "add" ? { kind: "add", steps: stepsFrom(site, run, action.yaml) } : action;
  return sendRequest(site, run.id, request);
}

function stepsFrom(site: Site, { state }: StoredRun, text: string): Step[] {
  const file = join(site.cwd, "steps.yaml");
  const { steps, diagnostics } = loadAddedSteps({ file, text }, state.manifest.workflow, topSteps(state));
  if (!hasErrors(diagnostics)) return steps;
  const faults = formatText(diagnostics, site.cwd, () => []);
  throw new UserError(`these steps have ${countFaults(diagnostics)}, so nothing was added`, faults.trimEnd());
}
