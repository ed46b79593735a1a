// A person's decisions. Each tool exists only if the person who set up the server asked for it.
import { z } from "zod";
import { mergeRun } from "../../delivery/merge.ts";
import { UserError } from "../../model/errors.ts";
import { resolveRun } from "../../runs/store/resolve-run.ts";
import type { Site } from "../../runs/store/site.ts";
import { STRATEGIES } from "../../system/git/combine.ts";
import { goOn } from "./steering.ts";
import { type AddTool, RUN } from "./tool.ts";

export interface Allowed {
  allowApprove?: boolean;
  allowBudget?: boolean;
  allowMerge?: boolean;
}

export function decisionTools(tool: AddTool, site: Site, { allowApprove, allowBudget, allowMerge }: Allowed): void {
  if (allowApprove) {
    tool(
      "approve",
      {
        description: "Approve the plan that waits, as status shows it under approval, and let the run go on.",
        input: { run: RUN, hash: z.string().min(1).describe("approval.hash of the plan that you read") },
      },
      ({ run, hash }) => goOn(site, run, { kind: "approve", hash }),
    );
  }
  if (allowBudget) {
    tool(
      "set_budget",
      {
        description: "Give a run a new budget, counting what it has spent, and let it go on.",
        input: { run: RUN, usd: z.number().positive().optional(), tokens: z.int().min(1).optional() },
      },
      ({ run, usd, tokens }) => {
        if (usd === undefined && tokens === undefined) throw new UserError("give usd, tokens or both");
        return goOn(site, run, { kind: "resume", usd, tokens });
      },
    );
  }
  if (allowMerge) {
    tool(
      "merge",
      {
        description: "Merge a run that succeeded into a local branch. Its gates run again if that branch has moved.",
        input: {
          run: RUN,
          into: z.string().optional().describe("Default: the current branch"),
          strategy: z.enum(STRATEGIES).optional(),
          message: z.string().optional().describe("The message of the merge or squash commit"),
          check: z.boolean().optional().describe("Build and judge the result, and move nothing"),
        },
      },
      ({ run, ...options }, signal) => mergeRun(site, resolveRun(site, run), { ...options, signal }),
    );
  }
}
