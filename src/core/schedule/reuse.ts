// `--reuse`: a step keeps an earlier run's result when nothing that decides it has changed.

import type { Claim } from "../../model/events.ts";
import { groupBy } from "../../model/group-by.ts";
import { planOf } from "../../model/plan.ts";
import { replaceRunFiles } from "../../model/run.ts";
import { type Context, renderText } from "../../workflow/definition/expression/index.ts";
import { rulesOfContest } from "../candidates/settings.ts";
import { envOf, renderEnv, scopeContext } from "../expressions/context.ts";
import { commandAction, goalOf } from "../jobs/actions.ts";
import { cwdOf } from "../jobs/attempt-job.ts";
import { formatOf } from "../jobs/format.ts";
import { linkServers } from "../jobs/mcp.ts";
import { stepLadder } from "../retry/ladder.ts";
import { digest } from "../state/digest.ts";
import { roleOf } from "../state/inherited.ts";
import { childrenOf, endedAs, lineage, upstreamOf } from "../state/nodes.ts";
import type { Node, Phase, State } from "../state/state.ts";
import type { Reusable, Turn } from "../state/turn.ts";
import { standingWords } from "../state/words.ts";

/** Rendering it also finds a bad expression before anything is started. */
export function fingerprintOf(turn: Turn, node: Node, context: Context, claim: Claim | undefined): string {
  const { step } = node;
  const upstream = sourcesOf(node).map((each) => [each.id, outcomeOf(each)]);
  const parts = [whatItDoes(turn, node, context), envOf(turn, node), cwdOf(turn, node), claim?.writes, upstream];
  const format = formatOf(turn, node, claim?.writes);
  const text = JSON.stringify([
    parts,
    step.output,
    step.artifacts,
    step.allowEmpty,
    ...(format ? [format.script] : []),
  ]);
  // The files of upstream steps lie elsewhere in every run, and their contents are covered above.
  return digest(
    replaceRunFiles(text, turn.world.folder, (name) => (name.includes("diff-") ? name : "file")),
    16,
  );
}

export function reusableResult(
  { world }: Turn,
  node: Node,
  fingerprint: string,
): Omit<Reusable, "fingerprint"> | undefined {
  const earlier = world.reusable?.get(node.id);
  if (earlier?.fingerprint !== fingerprint) return undefined;
  const inDoubt =
    lineage(node).some(({ step }) => step.loop) ||
    sourcesOf(node).some(({ progress }) => progress.fresh) ||
    (node.origin === "planned" && !node.parent?.progress.reused);
  return inDoubt
    ? undefined
    : { result: earlier.result, work: earlier.work, artifacts: earlier.artifacts, words: earlier.words };
}

/** The results of a run that another may reuse. */
export function reusableOf(state: State): Map<string, Reusable> {
  const found = new Map<string, Reusable>();
  // What a person said has shaped the result, so it comes along. A planner's result is the plan as it was edited.
  const words = groupBy(standingWords(state), ({ kind, step }) =>
    kind === "task-removed" || kind === "task-written" ? step.slice(0, step.lastIndexOf("/")) : step,
  );
  for (const node of state.nodes.values()) {
    const { id, progress, children, step } = node;
    const { fingerprint, result, work, artifacts } = progress;
    const finished = endedAs(node, "done") || (planOf(step) && children);
    // The last work of a step that has run again holds only what it added to its first.
    const whole = !state.history
      .get(id)
      ?.slice(0, -1)
      .some(({ landed }) => landed);
    if (finished && whole && fingerprint && result && !result.spill) {
      found.set(id, {
        fingerprint,
        result: { output: result.output, summary: result.summary },
        work,
        artifacts,
        words: words.get(id),
      });
    }
  }
  return found;
}

function whatItDoes(turn: Turn, node: Node, context: Context): unknown {
  const { step, scope } = node;
  if (step.kind === "run") {
    const { script } = commandAction(step.run, context);
    return step.plan ? [script, step.plan] : script;
  }
  if (step.kind === "ask") return renderText(step.ask, context);
  if (step.kind !== "agent") return null;
  const { names, team, model } = stepLadder(turn.state, node);
  const agents = names.map((name) => {
    const agent = team?.agents[name];
    return agent ? { ...agent, env: renderEnv(agent.env, scopeContext(turn, scope)) } : name;
  });
  const { access, shell, instructions, mcp, web } = roleOf(node) ?? {};
  const { links, env } = linkServers(mcp ?? {});
  const scripted = turn.state.manifest.options.script !== undefined;
  return [
    renderText(step.prompt, context),
    goalOf(turn, scope),
    step.plan,
    access,
    shell,
    instructions,
    agents,
    scripted,
    ...rulesOfContest(turn.state, node),
    ...(model ? [{ model }] : []),
    ...(mcp || web ? [links, renderEnv(env, scopeContext(turn, scope)), web] : []),
  ];
}

/** Its upstream. A step that did not run hands on the work before it, so its own upstream counts too. */
function sourcesOf(node: Node): Node[] {
  const direct = upstreamOf(node);
  if (!direct.some(ranNothing)) return direct;
  const sources = new Set(direct);
  for (const source of sources) if (ranNothing(source)) for (const next of upstreamOf(source)) sources.add(next);
  return [...sources];
}

function ranNothing(node: Node): boolean {
  return node.children ? childrenOf(node).every(ranNothing) : node.progress.fingerprint === undefined;
}

/** By phase, which is a new object whenever a node ends again. */
const outcomes = new WeakMap<Phase, string>();

function outcomeOf(node: Node): string {
  const { phase, progress } = node;
  const status = phase.name === "ended" && phase.status;
  const outcome =
    outcomes.get(phase) ??
    digest([status, progress.fingerprint, progress.result?.output, childrenOf(node).map(outcomeOf)], 16);
  outcomes.set(phase, outcome);
  return outcome;
}
