import type { Command } from "commander";
import { messageOf, UserError } from "../../../model/errors.ts";
import { openSite } from "../../../service/site.ts";
import type { Allowed } from "../../mcp/tool.ts";

export function define(command: Command): void {
  command
    .option("--cwd <folder>", "the repository to serve (default: the current folder)")
    .option("--allow-approve", "offer tools that approve, edit and reject plans and runs")
    .option("--allow-add", "offer a tool that adds steps to a run")
    .option("--allow-budget", "offer a tool that raises a run's budget")
    .option("--allow-merge", "offer a tool that merges a run into a local branch")
    .action(async ({ cwd = ".", ...allowed }: Allowed & { cwd?: string }) => {
      try {
        process.chdir(cwd);
      } catch (error) {
        throw new UserError(`cannot serve ${cwd}: ${messageOf(error)}`, "give --cwd the folder of a repository");
      }
      const { serve } = await import("../../mcp/server.ts");
      serve(openSite(), allowed);
    });
}
