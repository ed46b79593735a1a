// Runs the real scheduler and reducer against a pretend world, in which a tree is the set of steps whose work it holds.
import { decide } from "../../src/core/decide.ts";
import { initialState, reduce } from "../../src/core/reduce/index.ts";
import { checkRequest } from "../../src/core/requests.ts";
import { parseYaml } from "../../src/definition/read-yaml.ts";
import { Reader } from "../../src/definition/reader.ts";
import { workflowFrom } from "../../src/definition/workflow.ts";
import { viewOf } from "../../src/views/run.ts";

export const stepsIn = (tree) => tree.split("+").slice(1);
const revisionOf = (steps) => {
  const tree = ["base", ...new Set(steps.toSorted())].join("+");
  return { commit: tree, tree };
};

function load(definition) {
  const text = JSON.stringify(definition);
  const reader = new Reader({ packageRoot: "/none", size: () => text.length, read: () => text, list: () => [] });
  const unit = workflowFrom(reader, parseYaml("/repo/flow.yaml", text));
  if (reader.diagnostics.length > 0) throw new Error(JSON.stringify(reader.diagnostics));
  return unit.workflow;
}

/**
 * `pick(n)` chooses which of n things under way ends next. `attempt(task)` may give a failure, and `gate(steps)` says
 * whether a tree passes. `onEvent` sees each event before it is applied, and `onRest` the run when nothing can start.
 */
export function simulate(
  definition,
  { concurrency = 4, pick = () => 0, attempt, gate = () => true, onEvent, onRest } = {},
) {
  const base = revisionOf([]);
  const manifest = {
    format: 1,
    id: "run",
    createdAt: 0,
    workflow: load({ name: "test", ...definition }),
    inputs: {},
    root: "/repo",
    definitionFiles: [],
    git: { base, branch: "crew/run", dirty: false },
    options: { concurrency, script: {} },
  };
  const state = initialState(manifest, "");
  const world = { now: 0, random: () => 0.5, env: {}, folder: "/run", root: "/repo", providers: [], wait: false };
  const events = [];
  const underWay = [];
  const record = (body) => {
    const event = { ...body, at: ++world.now };
    onEvent?.(event, state);
    events.push(event);
    reduce(state, JSON.parse(JSON.stringify(event)));
  };

  const taskResult = (job, task) => {
    const failure = job.action.kind === "adopt" ? undefined : attempt?.(task);
    if (failure) return { step: task.id, outcome: "failed", failure: { message: "pretend", ...failure } };
    const { commit, tree } = job.checkout.revision;
    const work = task.writes.length > 0 ? { ...revisionOf([...stepsIn(tree), task.id]), base: commit } : undefined;
    return { step: task.id, outcome: "done", result: { output: task.id, summary: "" }, work };
  };
  const endOf = ({ event, job }) => {
    if (job?.kind === "attempt")
      return { type: "attempt-finished", job: job.id, tasks: job.tasks.map((task) => taskResult(job, task)) };
    if (job) {
      const verdict = gate(stepsIn(job.checkout.revision.tree)) ? "pass" : "fail";
      return { type: "gate-finished", job: job.id, result: { kind: "gate", verdict, reason: "pretend", detail: "" } };
    }
    if (event.type === "candidate-started") {
      const revisions = event.steps.map((_, index) =>
        revisionOf([...stepsIn(state.head.tree), ...event.steps.slice(0, index + 1)]),
      );
      return { type: "candidate-finished", steps: event.steps, candidate: { revisions } };
    }
    if (event.type !== "inspection-started") return undefined;
    return {
      type: "inspection-finished",
      step: event.step,
      head: state.head.commit,
      unchanged: [],
      undone: [],
      behind: 0,
    };
  };

  const drive = () => {
    while (!state.ended) {
      if (events.length > 100_000) throw new Error("the run does not end");
      const next = decide(state, world);
      if (next.event) {
        record(next.event);
        const end = endOf(next);
        if (end) underWay.push(end);
        continue;
      }
      onRest?.(state, world);
      if (underWay.length > 0) record(underWay.splice(pick(underWay.length), 1)[0]);
      else if (next.wakeAt < Infinity) world.now = next.wakeAt;
      else throw new Error("the run waits for nothing");
    }
    const view = viewOf(state, { live: false, folder: "/run" });
    const statuses = Object.fromEntries(view.steps.map(({ id, status }) => [id, status]));
    return { view, statuses, state, events, ask };
  };
  const ask = (request) => {
    record(checkRequest(state, world, request));
    record({ type: "run-resumed", explicit: true });
    return drive();
  };
  return drive();
}

/** Turns a list of generated numbers into an endless source of choices. */
export function picker(numbers) {
  let index = 0;
  return (count) => numbers[index++ % numbers.length] % count;
}
