import type { Command } from "commander";
import { renderWorkflow } from "../../../service/render.ts";
import { parseYaml } from "../../../workflow/definition/read-yaml.ts";
import { addInputOptions, type InputOptions, readInputs } from "../inputs.ts";
import { loadOrExit } from "../load-workflow.ts";
import { note, print, printJson } from "../print.ts";

export function define(command: Command): void {
  addInputOptions(command.argument("<workflow>", "a workflow's file or name"))
    .option("--json", "print JSON, which `crew run` accepts too")
    .action(render);
}

async function render(file: string, options: InputOptions & { json?: boolean }): Promise<void> {
  const { workflow } = loadOrExit(file);
  const text = renderWorkflow(workflow, await readInputs(workflow, options), process.env, note);
  if (options.json) printJson(parseYaml(file, text).value);
  else print(text);
}
