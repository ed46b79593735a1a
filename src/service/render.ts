import { secretNames } from "../core/jobs/actions.ts";
import { UserError } from "../model/errors.ts";
import type { Json, JsonObject } from "../model/json.ts";
import type { Workflow } from "../model/workflow.ts";
import { inputSecrets } from "../secrets/inputs.ts";
import { findSecrets, type Secrets } from "../secrets/secrets.ts";
import { applyInputs } from "../workflow/definition/apply-inputs.ts";
import { writeWorkflow } from "../workflow/definition/write-workflow.ts";

/** A workflow's YAML with its inputs and includes written in. An input that holds a secret is left out. */
export function renderWorkflow(
  workflow: Workflow,
  given: JsonObject,
  env: NodeJS.ProcessEnv,
  say: (line: string) => void,
): string {
  const values = { ...given };
  const secrets = findSecrets(env, secretNames(workflow));
  const inputs = { ...workflow.inputs };
  for (const [name, input] of Object.entries(inputs)) {
    const variable = secretIn(values[name], secrets);
    if (!variable && inputSecrets({ [name]: input }, values).length === 0) continue;
    say(
      `The input "${name}" ${variable ? `holds the secret ${variable}` : "is a secret"}, so it is left out. Give it to \`crew run\`.`,
    );
    inputs[name] = { type: input.type, required: true, secret: input.secret };
    delete values[name];
  }
  const applied = applyInputs({ ...workflow, inputs }, values);
  const variable = secretIn(applied, secrets);
  if (variable) {
    const hint = `write \${{ env.${variable} }} in its place, or unset the variable if it is no secret`;
    throw new UserError(`the workflow's own text holds the value of ${variable}`, hint);
  }
  return writeWorkflow(applied);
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
