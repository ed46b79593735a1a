import { z } from "zod";
import type { Request } from "../../model/request.ts";
import { resolveRun } from "../../runs/store/resolve-run.ts";
import type { Site } from "../../runs/store/site.ts";
import { StoredRun } from "../../runs/store/stored.ts";
import { continueDetached } from "../../service/detach.ts";
import { prepareRun } from "../../service/start.ts";
import { cancelRun, ensureDriven, sendRequest } from "../../service/steer.ts";
import { WORKFLOW } from "./definitions.ts";
import { statusOf } from "./status.ts";
import { type AddTool, RUN } from "./tool.ts";

export function steeringTools(tool: AddTool, site: Site): void {
  tool(
    "start",
    {
      description:
        "Start a workflow in the background and return its status at once; then call watch. It runs the workflow's commands and may spend money on agents. Its work lands on a new branch.",
      input: {
        ...WORKFLOW,
        agent: z.string().optional().describe("Use this agent for every role"),
        script: z.string().optional().describe("The path of a script that replaces every agent, for a dry run"),
        base: z.string().optional().describe('The commit to start from. "HEAD" leaves uncommitted changes out'),
        includeDirty: z.boolean().optional().describe("Bring uncommitted changes and untracked files along"),
        allowRedBase: z.boolean().optional().describe("Go on when a baseline gate fails on the base"),
        reuse: RUN.optional().describe("A run whose results are kept for the steps that have not changed"),
      },
    },
    async ({ workflow, ...options }) => {
      const { id, notices } = await prepareRun(site, workflow, options);
      await continueDetached(site, id);
      const run = new StoredRun(site, id);
      return { ...statusOf(run), notices: [...notices, ...run.state.notices] };
    },
  );

  tool(
    "answer",
    {
      description: "Answer a step's question, and let the run go on. Ask the user if the answer is theirs to give.",
      input: { run: RUN, step: z.string().describe("The step that asks"), text: z.string() },
    },
    ({ run, step, text }) => goOn(site, run, { kind: "answer", step, text }),
  );

  tool(
    "retry",
    {
      description: "Requeue deadlettered, blocked and cancelled steps, and let the run go on. Finished steps are kept.",
      input: { run: RUN, step: z.string().optional().describe("Only this step and those that it held up") },
    },
    ({ run, step }) => goOn(site, run, { kind: "retry", step }),
  );

  tool(
    "resume",
    {
      description: "Continue a run that was interrupted, paused or cancelled. An interrupted command runs again.",
      input: { run: RUN },
    },
    ({ run }) => goOn(site, run, { kind: "resume" }),
  );

  tool(
    "cancel",
    {
      description: "Stop a run, or one step. Its work is kept, and it can be resumed.",
      input: { run: RUN, step: z.string().optional().describe("Stop only this step; its dependents are blocked") },
    },
    async ({ run, step }) => {
      const id = resolveRun(site, run);
      await (step === undefined ? cancelRun(site, id) : sendRequest(site, id, { kind: "cancel", step }));
      return statusOf(new StoredRun(site, id));
    },
  );
}

/** Sends a request, and sees to it that a process acts on it. */
export async function goOn(site: Site, name: string, request: Request): Promise<object> {
  const id = resolveRun(site, name);
  const { live } = await sendRequest(site, id, request);
  if (!live) await ensureDriven(site, id, request.kind);
  return statusOf(new StoredRun(site, id));
}
