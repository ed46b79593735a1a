import type { Command } from "commander";
import { secretNames } from "../../../core/jobs/actions.ts";
import { UserError } from "../../../model/errors.ts";
import type { Json } from "../../../model/json.ts";
import type { Workflow } from "../../../model/workflow.ts";
import { findSecrets, type Secrets } from "../../../secrets/secrets.ts";
import { applyInputs } from "../../../workflow/definition/apply-inputs.ts";
import { parseYaml } from "../../../workflow/definition/read-yaml.ts";
import { writeWorkflow } from "../../../workflow/definition/write-workflow.ts";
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
  const values = await readInputs(workflow, options);
  const secrets = findSecrets(process.env, secretNames(workflow));
  const inputs = { ...workflow.inputs };
  for (const [name, input] of Object.entries(inputs)) {
    const variable = secretIn(values[name], secrets);
    if (!variable) continue;
    note(`The input "${name}" holds the secret ${variable}, so it is left out. Give it to \`crew run\`.`);
    inputs[name] = { type: input.type, required: true };
    delete values[name];
  }
  const applied = applyInputs({ ...workflow, inputs }, values);
  const variable = secretIn(applied, secrets);
  if (variable) {
    const hint = `write \${{ env.${variable} }} in its place, or unset the variable if it is no secret`;
    throw new UserError(`the workflow's own text holds the value of ${variable}`, hint);
  }
  const text = writeWorkflow(applied);
  if (options.json) printJson(parseYaml(file, text).value);
  else print(text);
}

/** Looks at values as they are, since quoting could hide a secret from a search of the result. */
function secretIn(value: Json | Workflow | undefined, secrets: Secrets): string | undefined {
  let variable: string | undefined;
  JSON.stringify(value, (key, entry) => {
    variable ??= secrets.foundIn(key) ?? (typeof entry === "object" ? undefined : secrets.foundIn(String(entry)));
    return entry;
  });
  return variable;
}
