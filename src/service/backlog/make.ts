// Makes the run whose id a ticket's claim has chosen.
import { rmSync } from "node:fs";
import { relative } from "node:path";
import type { BacklogEventBody } from "../../core/backlog/events.ts";
import type { Attempt, Entry } from "../../core/backlog/ledger.ts";
import { branchesUnder, whyNotBuiltOn } from "../../core/backlog/order.ts";
import { handlingOf, type Listed, type Survey } from "../../core/backlog/scene.ts";
import { allowanceOf, lowerOf } from "../../core/backlog/spending.ts";
import { UserError } from "../../model/errors.ts";
import type { Json } from "../../model/json.ts";
import type { StartOptions } from "../../model/request.ts";
import { listSome } from "../../model/text.ts";
import type { Workflow } from "../../model/workflow.ts";
import { runPaths } from "../../runs/journal/store.ts";
import type { Repository } from "../../system/git/repository.ts";
import { load } from "../definitions.ts";
import { isRunId } from "../find.ts";
import { whereIs } from "../load/backlog.ts";
import type { Site } from "../site.ts";
import { startRun } from "../start.ts";
import { stacked, tipOf } from "./target.ts";

/** Flags of `crew serve` that every run gets. */
export interface RunFlags extends Pick<StartOptions, "agent" | "model"> {
  /** What `--script` holds. */
  replies?: Json;
  queue?: string;
  say(line: string): void;
}

export async function makeRun(
  site: Site & { repo: Repository },
  survey: Survey,
  { entry, ticket }: { entry: Entry; ticket: Listed },
  { agent, model, replies, queue, say }: RunFlags,
): Promise<BacklogEventBody | undefined> {
  const { backlog } = survey;
  const { run: id, into, deliver } = entry.attempt as Attempt;
  if (isRunId(site, id)) return undefined;
  // A kill may have left a folder without a manifest.
  rmSync(runPaths(site.store, id).folder, { recursive: true, force: true });

  const { workflow: name, inputs, approve } = handlingOf(survey, entry, ticket);
  const where = whereIs(backlog, name, site.cwd);
  const definition = load(where.workflow, where);
  const tip = await tipOf(site.repo, backlog, into, deliver);
  const unfit = whyNotBuiltOn(survey, ticket);
  if (unfit) throw new UserError(`it ${unfit}`);
  const heads = deliver === "branch" ? branchesUnder(survey, ticket).flatMap(({ run }) => run.head ?? []) : [];
  const base = await stacked(site.repo, tip, heads);
  if ("conflicts" in base) {
    const reason = `the work that it depends on conflicts, in ${listSome(base.conflicts)}. Merge that into ${into} first`;
    return { type: "parked", ticket: entry.id, digest: ticket.digest, reason };
  }
  const own = definition.workflow;
  const remote = backlog.sources.some(({ key, kind }) => key === ticket.source && kind !== "folder");
  const workflow: Workflow = {
    ...(remote && backlog.sandbox ? confined(own) : own),
    budget: lowerOf(own.budget, allowanceOf(survey, entry)),
    protect: [...own.protect, ...ticketFiles(site.repo, survey)],
  };
  const { notices } = await startRun(
    { ...site, cwd: where.cwd },
    { ...definition, workflow, files: [...definition.files, backlog.file] },
    {
      agent,
      model,
      approve,
      inputs: entry.schedule === undefined ? { ...inputs, goal: ticket.text } : inputs,
      base: deliver !== "pr" && base === tip ? `refs/heads/${into}` : base.commit,
    },
    { id, replies, queue: queue === undefined ? undefined : { url: queue, remote: backlog.remote, say } },
  );
  for (const notice of notices) say(notice);
  return undefined;
}

/** The demand is stored with the run, so it holds on workers and when a person continues it. */
function confined({ workspace, ...rest }: Workflow): Workflow {
  return {
    ...rest,
    workspace: { ...workspace, sandbox: { write: [], read: [], ...workspace.sandbox, required: true } },
  };
}

/** An agent that could write tickets could give itself work for ever. */
function ticketFiles({ root }: Repository, { backlog }: Survey): string[] {
  const folders = backlog.sources.flatMap((source) => (source.kind === "folder" ? relative(root, source.path) : []));
  return folders
    .filter((folder) => !/^\.\.(\/|$)/.test(folder))
    .map((folder) => `${folder.replace(/[^\p{L}\p{N}/._ -]/gu, "?")}/*.[mM][dD]`.replace(/^\//, ""));
}
