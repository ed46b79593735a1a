import type { Command } from "commander";
import { loadOrExit } from "../load-workflow.ts";
import { printJson } from "../print.ts";

export function define(command: Command): void {
  command.argument("<path>").action((path: string) => printJson(loadOrExit(path)));
}
