// What an agent is told of the other steps.

import { planOf } from "../../model/plan.ts";
import { RUN_FILES } from "../../model/run.ts";
import { clip, listSome, oneLine } from "../../model/text.ts";
import { childrenOf, subtree, upstreamOf } from "../state/nodes.ts";
import { isOnBase } from "../state/phase.ts";
import { tasksOf } from "../state/planners.ts";
import type { Node } from "../state/state.ts";
import type { Turn } from "../state/turn.ts";
import { masked, paragraphs, section, share } from "./told.ts";

/** In characters: for one step, and for all together. */
const MAX_SUMMARY = 4000;
const MAX_SUMMARIES = 16_000;
const MAX_SIBLING = 2000;
const MAX_SIBLINGS = 12_000;

/** The summaries that a step builds on, bar those that its `prompt` already quotes. */
export function stepsBefore(turn: Turn, node: Node, prompt: string): string {
  if (node.origin === "repair" || node.origin === "revision" || node.origin === "follow") return workSoFar(turn, node);
  // A planner's own summary is only its approach, and its tasks did the work.
  const upstream = upstreamOf(node).flatMap((each) => {
    if (planOf(each.step)) return [each, ...childrenOf(each)];
    // Before a step that starts early, a parent has not yet summed up its steps.
    return each.children && each.phase.name !== "ended" ? subtree(each).filter(({ children }) => !children) : [each];
  });
  const before = [...(node.origin === "planned" && node.parent ? [node.parent] : []), ...upstream];
  // An answer is among what people have said.
  const untold = before.filter((each) => !isAnswered(each) && !isQuoted(turn, each, prompt));
  return section("# Steps that came before", summariesOf(turn, untold));
}

function isAnswered({ step, progress }: Node): boolean {
  return step.kind === "ask" && progress.result !== undefined;
}

function isQuoted(turn: Turn, node: Node, prompt: string): boolean {
  const { result } = node.progress;
  if (!result?.summary || (node.phase.name === "ended" && node.phase.status !== "done")) return false;
  const { summary, output } = result;
  const start = summary.slice(0, -1);
  const startsOutput = node.step.kind === "run" || (typeof output === "string" && output.startsWith(start));
  // A few words can be in the prompt by chance.
  return (summary.length > 80 && prompt.includes(start)) || (startsOutput && namesFile(prompt, fileOf(turn, node)));
}

function namesFile(text: string, file: string): boolean {
  return text
    .split(file)
    .slice(1)
    .some((after) => !/^\d/.test(after));
}

function fileOf({ world }: Turn, { progress: { result } }: Node): string {
  return `${world.folder}/${result?.spill ?? RUN_FILES.output(result?.serial ?? 0)}`;
}

/** A step that crew adds depends on nothing, and has to know all that was done. */
function workSoFar(turn: Turn, node: Node): string {
  const { state, world } = turn;
  const pathsOf = ({ id }: Node): string[] => [
    ...new Set(state.history.get(id)?.flatMap(({ landed, result }) => (landed && result?.paths) || [])),
  ];
  const steps = subtree(node.scope.node).filter(
    (each) => each !== node && each.progress.result && (each.step.kind === "agent" || pathsOf(each).length > 0),
  );
  const changed = state.manifest.git && !isOnBase(state);
  return section(
    "# The work so far",
    paragraphs(
      summariesOf(turn, steps, pathsOf),
      changed && `The run's whole diff: ${world.folder}/${RUN_FILES.diff(state.head.tree)}`,
    ),
  );
}

function summariesOf(turn: Turn, nodes: Node[], pathsOf: (node: Node) => string[] = () => []): string {
  const { world } = turn;
  const { shown, rest, each } = share(nodes, MAX_SUMMARIES, MAX_SUMMARY);
  const parts = shown.map((node) => {
    const { id, phase, progress } = node;
    if (phase.name === "ended" && phase.status !== "done")
      return `## ${id} (${phase.status})\n${oneLine(masked(world, phase.failure?.message ?? ""))}`;
    const summary = progress.result?.summary || "Done.";
    const paths = pathsOf(node);
    return [
      `## ${id}`,
      clip(masked(world, summary), each),
      ...(summary.length > each ? [`Its whole output: ${fileOf(turn, node)}`] : []),
      ...(paths.length > 0 ? [`It changed: ${masked(world, listSome(paths, Math.ceil(each / 100)))}`] : []),
    ].join("\n");
  });
  const changed = masked(world, listSome([...new Set(rest.flatMap(pathsOf))], 100));
  const also = `Also: ${listSome(rest.map(({ id }) => id))}${changed && `, which changed ${changed}`}`;
  return paragraphs(...parts, rest.length > 0 && also);
}

/** The plan's tasks that this agent does not do. */
export function otherTasks({ world }: Turn, node: Node, group: Node[]): string {
  const planner = node.origin === "planned" ? node.parent : undefined;
  if (!planner) return "";
  const others = tasksOf(planner).filter(({ id }) => !group.some((own) => own.parent === planner && own.key === id));
  const { shown, rest, each } = share(others, MAX_SIBLINGS, MAX_SIBLING);
  const parts = shown.map(({ id, prompt, writes }) => {
    const phase = planner.children?.get(id)?.phase;
    const status = phase?.name === "ended" ? phase.status : "not finished";
    const scope = writes.length > 0 ? `; writes ${listSome(writes)}` : "";
    return `## ${planner.id}/${id} (${status}${scope})\n${clip(masked(world, prompt).trim(), each)}`;
  });
  if (parts.length === 0) return "";
  return section(
    "# The plan's other tasks",
    paragraphs(
      "Other agents do these, so do none of them. Use the same names and texts. The work of one that is not finished may be missing from your files.",
      ...parts,
      rest.length > 0 && `Also: ${listSome(rest.map(({ id }) => id))}`,
    ),
  );
}
