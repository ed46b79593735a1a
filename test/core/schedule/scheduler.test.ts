import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded } from "../../support/fuzz.ts";
import { picker, simulate, stepsIn } from "../../support/simulate.ts";

// Each glob with the areas that it covers, so that the test does not lean on the overlap code.
const AREAS = { "a/**": "ax", "a/x/**": "x", "b/**": "b", "c.txt": "c", "**": "axbc" };
const overlap = (a, b) => Boolean(a && b) && [...AREAS[a]].some((area) => AREAS[b].includes(area));

const graphs = fc
  .array(
    fc.record({
      after: fc.array(fc.nat(), { maxLength: 3 }),
      writes: fc.option(fc.constantFrom(...Object.keys(AREAS)), { nil: undefined, freq: 3 }),
      locks: fc.option(fc.constantFrom("db", "port"), { nil: undefined, freq: 2 }),
      failures: fc.constantFrom(0, 0, 0, 0, 1, 2),
      optional: fc.constantFrom(false, false, true),
      priority: fc.integer({ min: 0, max: 2 }),
    }),
    { minLength: 1, maxLength: 14, size: "max" },
  )
  .map((steps) =>
    steps.map(({ after, ...step }, index) => ({
      ...step,
      id: `s${index}`,
      dependsOn: index === 0 ? [] : [...new Set(after.map((number) => `s${number % index}`))],
    })),
  );
const choices = fc.array(fc.nat(), { minLength: 1, maxLength: 30 });
const definitionOf = (steps) => ({
  steps: steps.map(({ failures: _, ...step }) => ({ ...step, run: "true", retry: { attempts: 2, backoff: "0ms" } })),
});

// Enough steps want the same lock or glob for it to get a lane of its own.
const crowds = graphs.map((kinds) =>
  Array.from({ length: 120 }, (_, index) => ({
    ...kinds[index % 3 === 0 ? index % kinds.length : 0],
    id: `s${index}`,
    dependsOn: [],
  })),
);

test.for([
  ["small graphs", graphs, 300],
  ["crowds", crowds, 6],
])("steps start as soon as they may, never sooner, and the run always ends: %s", ([, shapes, numRuns]) => {
  const property = fc.property(shapes, fc.integer({ min: 1, max: 5 }), choices, (steps, concurrency, numbers) => {
    const byId = Object.fromEntries(steps.map((step) => [step.id, step]));
    const [running, holding, ended] = [new Set(), new Set(), new Map()];
    const satisfied = (id) => ended.get(id) === "done" || (ended.get(id) === "deadlettered" && byId[id].optional);
    const clashes = (step) =>
      [...holding].some(
        (id) =>
          id !== step.id && (overlap(step.writes, byId[id].writes) || (step.locks && step.locks === byId[id].locks)),
      );
    const jobs = new Map();

    const { statuses, state, view } = simulate(definitionOf(steps), {
      concurrency,
      pick: picker(numbers),
      attempt: ({ id, turn }) => (turn <= byId[id].failures ? { kind: "crash" } : undefined),
      onEvent(event, { head }) {
        if (event.type === "attempt-started") {
          const step = byId[event.steps[0]];
          expect(step.dependsOn.every(satisfied)).toBe(true);
          expect(clashes(step)).toBe(false);
          const landed = step.dependsOn.filter((id) => byId[id].writes && ended.get(id) === "done");
          expect(stepsIn(head.tree)).toEqual(expect.arrayContaining(landed));
          jobs.set(event.job, step.id);
          running.add(step.id);
          holding.add(step.id);
          expect(running.size).toBeLessThanOrEqual(concurrency);
        }
        if (event.type === "attempt-finished") running.delete(jobs.get(event.job));
        if (event.type === "landed") for (const id of event.steps) holding.delete(id);
        if (event.type === "step-ended") {
          holding.delete(event.step);
          ended.set(event.step, event.status);
        }
      },
      onRest({ queue }) {
        const queued = [...queue].map(({ id }) => id);
        const idle = steps.filter(({ id }) => !ended.has(id) && !running.has(id) && !queued.includes(id));
        const startable = idle.filter((step) => step.dependsOn.every(satisfied) && !clashes(step));
        if (running.size < concurrency) expect(startable).toEqual([]);
      },
    });

    for (const { id, dependsOn, failures, writes } of steps) {
      const expected = !dependsOn.every(satisfied) ? "blocked" : failures >= 2 ? "deadlettered" : "done";
      expect(statuses[id]).toBe(expected);
      expect(stepsIn(state.head.tree).includes(id)).toBe(expected === "done" && Boolean(writes));
    }
    expect(view.status).toBe(steps.every(({ id }) => satisfied(id)) ? "succeeded" : "failed");
  });
  fc.assert(property, seeded(1, numRuns));
});

test("a retry finishes whatever failed, and repeats nothing that was done", () => {
  const property = fc.property(graphs, choices, (generated, numbers) => {
    const steps = generated.map((step) => ({ ...step, optional: false }));
    const byId = Object.fromEntries(steps.map((step) => [step.id, step]));
    const nested = {
      steps: [
        { id: "outer", steps: definitionOf(steps).steps },
        { id: "last", dependsOn: "outer", run: "true" },
      ],
    };
    let run = simulate(nested, {
      pick: picker(numbers),
      attempt: ({ id, turn }) =>
        turn <= (byId[id.slice("outer/".length)]?.failures ?? 0) ? { kind: "crash" } : undefined,
    });
    for (let retries = 0; run.view.status === "failed" && retries < steps.length; retries++)
      run = run.ask({ kind: "retry" });
    expect(run.view.status).toBe("succeeded");
    for (const { id, attempts } of run.view.steps.slice(1, -1))
      expect(attempts).toBe(byId[id.slice("outer/".length)].failures + 1);
  });
  fc.assert(property, seeded(2, 100));
});

const startOrder = ({ events }) =>
  events.flatMap((event) => (event.type === "attempt-started" ? [event.steps.join()] : []));

test("priority goes first, then the longest remaining path", () => {
  const steps = [
    { id: "short", run: "true" },
    { id: "long", run: "true" },
    { id: "tail", run: "true", dependsOn: "long" },
    { id: "urgent", run: "true", priority: 1 },
  ];
  expect(startOrder(simulate({ steps }, { concurrency: 1 }))).toEqual(["urgent", "long", "short", "tail"]);
});

test("a role's and a parent's maxConcurrency hold, and leave the other slots to other steps", () => {
  const most = { agents: 0, items: 0, all: 0 };
  simulate(
    {
      team: { roles: { reader: { maxConcurrency: 2 } } },
      steps: [
        { id: "agents", forEach: [1, 2, 3, 4, 5], role: "reader", prompt: "Read" },
        { id: "items", forEach: [1, 2, 3, 4, 5], run: "true", maxConcurrency: 1 },
        { id: "all", forEach: [1, 2, 3, 4, 5], run: "true" },
      ],
    },
    {
      concurrency: 6,
      onRest({ running }) {
        const ids = [...running].map(({ nodes }) => nodes[0].id);
        for (const name of ["agents", "items"])
          most[name] = Math.max(most[name], ids.filter((id) => id.startsWith(name)).length);
        most.all = Math.max(most.all, ids.length);
      },
    },
  );
  expect(most).toEqual({ agents: 2, items: 1, all: 6 });
});

test("a parent's lock is held from its first child to its last", () => {
  const pair = (id) => ({
    id,
    locks: "db",
    steps: [
      { id: "one", run: "true" },
      { id: "two", run: "true", dependsOn: "one" },
    ],
  });
  expect(startOrder(simulate({ steps: [pair("a"), pair("b")] }))).toEqual(["a/one", "a/two", "b/one", "b/two"]);
});

test("an outage holds the provider back instead of draining each step's attempts", () => {
  let calls = 0;
  const definition = {
    team: { roles: { reader: {} } },
    steps: [{ id: "read", forEach: [1, 2, 3, 4, 5, 6], role: "reader", prompt: "Read" }],
  };
  const { view } = simulate(definition, { attempt: () => (++calls <= 9 ? { kind: "overload" } : undefined) });
  expect(view.status).toBe("succeeded");
  expect(view.steps.reduce((sum, { attempts }) => sum + attempts, 0)).toBe(7);

  calls = 0;
  const lasting = simulate(definition, { attempt: () => ++calls && { kind: "overload" } });
  expect(lasting.view.status).toBe("failed");
  expect(calls).toBeLessThan(6 * 3);
});
