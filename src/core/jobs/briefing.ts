// What crew tells an agent beside the step's own prompt.

import type { Failure } from "../../model/failure.ts";
import type { Task } from "../../model/job.ts";
import { RUN_FILES } from "../../model/run.ts";
import { clip, fenced, listSome, oneLine } from "../../model/text.ts";
import { unlessFaulty } from "../expressions/faults.ts";
import { readyGates, withoutWaived } from "../gates/ready.ts";
import { setbacksOf } from "../state/attempts.ts";
import { upstreamOf } from "../state/nodes.ts";
import type { Node } from "../state/state.ts";
import type { Turn, World } from "../state/turn.ts";

/** In characters: for one dependency, and for all together. */
const MAX_SUMMARY = 4000;
const MAX_SUMMARIES = 16_000;

export function briefingOf(turn: Turn, node: Node, { plan, protect }: Pick<Task, "plan" | "protect">): string {
  const sections = {
    Scope: scopeOf(turn, node, protect),
    "Rules for the plan": plan ? planRules(plan) : "",
    "Steps that came before": summariesOf(turn, node),
    "Earlier attempts": earlierAttempts(turn, node),
    Messages: node.notes.join("\n\n"),
  };
  return Object.entries(sections)
    .flatMap(([title, text]) => (text ? [`## ${title}\n\n${text}`] : []))
    .join("\n\n");
}

/** An agent is given a secret only where the workflow says so, never by what crew adds. */
export function masked({ secrets }: World, text: string): string {
  return secrets?.mask(text) ?? text;
}

export function failureReport({ world }: Turn, { message, detail, log }: Failure): string {
  return [
    masked(world, message),
    detail && fenced(masked(world, detail)),
    log && `The whole log: ${world.folder}/${log}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function scopeOf(turn: Turn, node: Node, protect: string[]): string {
  const { scope, step, progress } = node;
  const writes = progress.claim?.writes ?? [];
  if (writes.length === 0) return "Read only: do not create, change or delete any file.";
  const names = withoutWaived(scope, [...new Set([...(step.gates ?? []), ...scope.workflow.landing.gates])]);
  const gates = (unlessFaulty(() => readyGates(turn, node, names, turn.state.head)) ?? []).map(
    ({ name, does }) =>
      `- ${name}: ${does.kind === "command" ? clip(masked(turn.world, does.display), 300) : "a review by another agent"}`,
  );
  return [
    `You may change only paths that match: ${writes.join(", ")}`,
    protect.length > 0 && `Never change: ${protect.join(", ")}`,
    "Any other change fails the attempt. So does changing what a check runs. Delete, skip or loosen a test only if the task calls for it: crew checks for that. Leave your changes in the files; crew makes the commit.",
    gates.length > 0 && `crew then runs these checks, and comes back to you if one fails:\n${gates.join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function planRules({ roles, team, maxTasks, writes }: NonNullable<Task["plan"]>): string {
  const offered = (roles ?? Object.keys(team.roles)).map((name) => `${name} (may ${team.roles[name]?.access})`);
  return [
    `- At least one task and at most ${maxTasks}, for these roles: ${offered.join(", ")}.`,
    `- Each task's "writes" must lie within: ${writes.join(", ")}. A task that changes any other path fails, so include its tests, and name a test file literally if it is to be deleted.`,
    '- Tasks run side by side in separate checkouts unless "dependsOn" orders them or their "writes" overlap.',
    "- A task's agent sees the goal, its own prompt and its dependencies' summaries, and nothing else of your thinking.",
  ].join("\n");
}

function summariesOf({ world }: Turn, node: Node): string {
  const before = [...(node.origin === "planned" && node.parent ? [node.parent] : []), ...upstreamOf(node)];
  const each = Math.max(200, Math.min(MAX_SUMMARY, Math.floor(MAX_SUMMARIES / before.length)));
  const shown = before.slice(0, MAX_SUMMARIES / each);
  const parts = shown.map(({ id, phase, progress: { result } }) => {
    if (phase.name === "ended" && phase.status !== "done")
      return `### ${id} (${phase.status})\n${oneLine(masked(world, phase.failure?.message ?? ""))}`;
    if (!result?.summary) return `### ${id}\nDone.`;
    const file = `${world.folder}/${result.spill ?? RUN_FILES.output(result.serial)}`;
    return `### ${id}\n${clip(masked(world, result.summary), each)}${result.summary.length > each ? `\nIts whole output: ${file}` : ""}`;
  });
  const rest = before.slice(shown.length).map(({ id }) => id);
  return [...parts, ...(rest.length > 0 ? [`Also: ${listSome(rest)}`] : [])].join("\n\n");
}

function earlierAttempts(turn: Turn, node: Node): string {
  const { carry } = node.progress;
  const setbacks = setbacksOf(node);
  const last = setbacks.at(-1);
  const files =
    carry || !turn.state.manifest.git
      ? "Your earlier changes are in the files: go on from them."
      : "Nothing of that attempt is in the files.";
  if (!last) return carry ? files : "";
  const tried = setbacks.map(({ failure, summary }, index) => {
    const said = summary ? ` It reported: ${oneLine(masked(turn.world, summary), 500)}` : "";
    const why = index === setbacks.length - 1 ? "" : `: ${oneLine(masked(turn.world, failure.message), 300)}`;
    return `${index + 1}. Failed${why}.${said}`;
  });
  return `${tried.join("\n")}\n\nWhy the last one failed: ${failureReport(turn, last.failure)}\n\n${files}`;
}
