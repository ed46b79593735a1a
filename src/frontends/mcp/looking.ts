import { z } from "zod";
import { readRun, readStep } from "../../service/find.ts";
import { listRuns } from "../../service/list.ts";
import { reportRun } from "../../service/report.ts";
import type { Site } from "../../service/site.ts";
import { MAX_RESULT } from "./bounded.ts";
import { logsOf } from "./logs.ts";
import { statusOf } from "./status.ts";
import { type AddTool, RUN } from "./tool.ts";
import { watch } from "./watch.ts";

export function lookingTools(tool: AddTool, site: Site): void {
  const run = RUN.default("latest");

  tool(
    "watch",
    {
      description:
        "Wait until a step ends, the run needs someone or stops, or the time is up. Returns the status with the changes since the cursor.",
      input: {
        run,
        cursor: z.int().min(0).optional().describe("The cursor of the last status that you saw. Default: now"),
        until: z.enum(["change", "attention"]).default("change").describe('"attention" sleeps through finished steps'),
        // Clients commonly give a call up after a minute.
        timeoutSeconds: z.number().min(0).max(600).default(30),
      },
      readOnly: true,
    },
    (args, signal) => watch(site, readRun(site, args.run), args, signal),
  );

  tool(
    "status",
    {
      description: "A run's status, steps, open questions and the plan that waits; or one step with its whole output.",
      input: {
        run,
        step: z.string().optional().describe("Show only this step"),
        offset: z.int().min(0).optional().describe("nextOffset of the last page of steps"),
      },
      readOnly: true,
    },
    ({ step, offset, ...args }) => {
      const stored = readRun(site, args.run);
      return step === undefined ? statusOf(stored, offset) : readStep(stored, step);
    },
  );

  tool(
    "runs",
    {
      description: "List this repository's runs, newest first, with what each needs.",
      input: { limit: z.int().min(1).max(100).default(10) },
      readOnly: true,
    },
    ({ limit }) => ({ runs: listRuns(site, limit) }),
  );

  tool(
    "logs",
    {
      description: "The ends of the latest logs of a run's attempts and gates. Each names its file, which has it all.",
      input: {
        run,
        step: z.string().optional().describe("Only this step with its children and gates, or this gate"),
        attempt: z.int().min(1).optional(),
        prompt: z.boolean().optional().describe("Show what agents were told instead"),
      },
      readOnly: true,
    },
    ({ run: name, ...filter }) => logsOf(readRun(site, name), filter),
  );

  tool(
    "report",
    {
      description: "A run's report: its verdict, checks, changed files, steps and cost.",
      input: { run, format: z.enum(["markdown", "json"]).default("markdown") },
      readOnly: true,
    },
    async ({ run: name, format }) => {
      const text = await reportRun(site, name, format, { maxBytes: MAX_RESULT });
      return format === "json" ? JSON.parse(text) : text;
    },
  );
}
