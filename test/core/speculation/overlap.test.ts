import { expect, test } from "vitest";
import { stepsIn } from "../../support/simulate.ts";
import { betsOf, builder, secondsOf, timed } from "../../support/timed-runs.ts";

const reviewed = { closeout: { gates: ["test", "review"] } };
const countOf = ({ gates }, name) => gates.filter((each) => each === name).length;

test("the baseline runs beside the planner, and the review beside the last gates", () => {
  const tasks = [["a"], ["b", "c", "d"], ["e"]].flatMap((ids, level, all) =>
    ids.map((id) => ({ id, role: "builder", prompt: "Build", writes: [id], dependsOn: all[level - 1] ?? [] })),
  );
  const gates = { test: { run: "suite", baseline: true }, review: { role: "reader", prompt: "Judge" } };
  const run = timed([{ id: "plan", role: "reader", prompt: "Plan", plan: { gates: "test" } }], {
    suite: 4,
    workflow: { ...reviewed, gates },
    attempt: (task) => task.plan && { output: { tasks } },
  });
  expect([run.view.goal.verdict, secondsOf(run)]).toEqual(["achieved", 5 * 4]);
  // The base, and one run for each level.
  expect([countOf(run, "test"), countOf(run, "review")]).toEqual([4, 1]);
});

test("the queue tests a batch on top of the one under test, and again if that one is turned down", () => {
  const takes = (job) => (job.kind === "gate" ? 10_000 : { a: 1000, b: 2000, late: 50_000 }[job.tasks[0].id]);
  const { events } = timed([builder("a"), builder("b"), builder("late")], { takes });
  const landings = events.flatMap(({ type, steps, at }) =>
    type === "landed" ? `${steps} ${Math.round(at / 1000)}` : [],
  );
  expect(landings).toEqual(["a 11", "b 12", "late 60"]);
  const red = timed([builder("a", [], { retry: { attempts: 1 } }), builder("b")], { takes, wrong: { a: 1 } });
  expect([red.statuses, stepsIn(red.state.head.tree)]).toEqual([{ a: "deadlettered", b: "done" }, ["b"]]);
});

test("the search for a culprit tests two parts at once, and then all that remain", () => {
  const steps = Array.from({ length: 9 }, (_, index) => ({ id: `s${index}`, run: "true", writes: `f${index}` }));
  const search = (speculate) => {
    const run = timed(steps, {
      workflow: { speculate, landing: { gates: "test", fixAttempts: 0 } },
      takes: (job) => (job.kind === "gate" ? 10_000 : 0),
      gate: (held) => !held.includes("s2"),
    });
    expect(stepsIn(run.state.head.tree)).toEqual(["s0", "s1", "s3", "s4", "s5", "s6", "s7", "s8"]);
    return run;
  };
  const [early, plain] = [search(true), search(false)];
  expect(runsOf(early, "landing").slice(2)).toEqual([
    ...["s0,s1,s2 20", "s3,s4,s5 20", "s0 30", "s1 30"],
    ...["s2 40", "s2 50", "the tip 60", "s3,s4,s5 70", "s6,s7,s8 70"],
  ]);
  expect(plain.events.filter(({ ahead }) => ahead)).toEqual([]);
  expect(plain.events.flatMap(({ type, parts }) => (type === "batch-split" ? parts.length : []))).toEqual([2, 2, 2]);
});

test("a gate that was left to the queue still spends the attempts of the step that is red, and no other's", () => {
  const run = timed([builder("a"), builder("b"), builder("c")], { wrong: { b: 2 } });
  expect([run.view.status, run.calls.toSorted()]).toEqual(["succeeded", ["a", "b", "b", "b", "c"]]);
  expect(run.events.filter(({ type }) => type === "evicted")).toEqual([]);
});

test("a review of files that are then repaired is thrown away, and asked for again", () => {
  const seen = [];
  const gate = (held, job) => void (job.name === "review" && seen.push(held));
  const run = timed([builder("a")], { workflow: reviewed, wrong: { a: 1 }, gate });
  expect([run.view.goal.verdict, seen]).toEqual(["achieved", [["a", "a!1"], ["a"]]]);
  expect(betsOf(run).wasted).toMatchObject({ jobs: 1, usage: { usd: 1 } });
});

test("a red command overrules a review that passed beside it, and a red review is not lost", () => {
  const workflow = {
    gates: { test: "suite", last: "slow", review: { role: "reader", prompt: "Judge" } },
    closeout: { gates: ["test", "last", "review"] },
  };
  for (const red of ["last", "review"]) {
    const run = timed([builder("a")], { workflow, gate: (_held, job) => job.name !== red });
    expect([run.view.status, countOf(run, "review")]).toEqual(["unmet", 1]);
    expect(run.view.goal.reasons.join()).toContain(`"${red}" failed`);
  }
});

/** The step gates and the queue's runs that started, each with the second at which it did. */
const runsOf = ({ events }, wanted) =>
  events.flatMap(({ type, purpose, step, landing, at }) =>
    type === "gate-started" && purpose === wanted ? `${step ?? landing ?? "the tip"} ${Math.round(at / 1000)}` : [],
  );
const taking = (seconds) => (job) => 1000 * (job.kind === "gate" ? 10 : (seconds[job.tasks[0].id] ?? 1));

test("one red in the queue sends the steps behind it to their own gates too, all at once", () => {
  const run = timed([builder("a"), builder("b"), builder("c")], {
    takes: taking({ b: 2, c: 3 }),
    wrong: { a: 1, c: 1 },
  });
  expect(runsOf(run, "step").slice(0, 3)).toEqual(["a 11", "b 11", "c 11"]);
  expect([run.view.status, run.calls.toSorted()]).toEqual(["succeeded", ["a", "a", "b", "c", "c"]]);
});

test("after a red, steps run their own gates until 24 have landed", () => {
  const later = Array.from({ length: 30 }, (_, index) => [
    { id: `wait${index}`, run: "true", dependsOn: index === 0 ? "a" : `s${index - 1}` },
    builder(`s${index}`, [`wait${index}`]),
  ]);
  const run = timed([builder("a"), ...later.flat()], { wrong: { a: 1 } });
  const gated = new Set(runsOf(run, "step").map((line) => line.split(" ")[0]));
  expect([run.view.status, gated.has("s22"), gated.has("s23")]).toEqual(["succeeded", true, false]);
});

test("while a red is confirmed, agents build on it but no gate or review is spent on their work", () => {
  const spoilt = [];
  const gate = (held, job) => void (held.includes("b") && held.includes("a!1") && spoilt.push(job.name));
  const run = timed([builder("a"), builder("b", ["a"])], {
    workflow: reviewed,
    takes: taking({ b: 12 }),
    wrong: { a: 1 },
    gate,
  });
  expect([run.view.goal.verdict, run.calls, spoilt]).toEqual(["achieved", ["a", "b", "a"], []]);
});

test("after a red, the review still runs beside the last clean run", () => {
  const run = timed([builder("a"), builder("b", ["a"])], { workflow: reviewed, takes: taking({}), wrong: { a: 1 } });
  const [review, clean] = [({ agent }) => agent, (job) => job.clean].map((is) =>
    run.state.jobs.findLast((job) => job.kind === "gate" && is(job)),
  );
  expect([run.view.goal.verdict, review.dropped]).toEqual(["achieved", undefined]);
  expect(review.startedAt).toBeLessThan(clean.endedAt);
});

test("steps whose own gates end together share a run of the queue", () => {
  const steps = [builder("a"), ...["b", "c", "d"].map((id) => builder(id, ["a"]))];
  const run = timed(steps, { takes: taking({}), wrong: { a: 1 } });
  expect(run.events.findLast(({ type }) => type === "landed").steps).toEqual(["b", "c", "d"]);
});
