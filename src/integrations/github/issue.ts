// `crew run --issue`: the goal that an issue gives.

import { UserError } from "../../model/errors.ts";
import type { RunOptions } from "../../model/run.ts";
import type { Workflow } from "../../model/workflow.ts";
import type { Site } from "../../runs/store/site.ts";
import { setting } from "../../system/git/config.ts";
import { repositoryOf } from "./address.ts";
import { connect } from "./client.ts";
import { absentOn } from "./errors.ts";

/** Only the title and the body count: anybody may have written the comments. */
export async function goalFromIssue(
  { env, repo }: Site,
  workflow: Workflow,
  number: number,
  { input = [], inputFile = [] }: { input?: string[]; inputFile?: string[] },
): Promise<{ goal: string; issue: NonNullable<RunOptions["issue"]> }> {
  if (workflow.inputs.goal?.type !== "string") {
    throw new UserError(
      `--issue sets the input "goal", and workflow ${workflow.name} has no such text input`,
      "declare it: inputs: { goal: { type: string, required: true } }",
    );
  }
  if ([...input, ...inputFile].some((pair) => /^\s*goal\s*=/.test(pair)))
    throw new UserError('--issue sets the input "goal", and so does another flag', "leave one of them out");

  const repository = repositoryOf(env, repo && (await setting(repo, "remote.origin.url")));
  const { api, at } = connect(env, repository, { say: (line) => process.stderr.write(`${line}\n`) });
  const reply = await api
    .request("GET /repos/{owner}/{repo}/issues/{issue_number}", { ...at, issue_number: number })
    .catch(absentOn(404, 410));
  if (!reply)
    throw new UserError(
      `${repository} has no issue ${number}`,
      "check the number, and that the token may read the issues",
    );
  const { title, body, pull_request } = reply.data;
  if (pull_request) throw new UserError(`${repository}#${number} is a pull request`, "--issue takes an issue's number");
  return { goal: body?.trim() ? `${title}\n\n${body}` : title, issue: { repository, number } };
}
