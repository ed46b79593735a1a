import { expect, test } from "vitest";
import { flow, reader, writer } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";

const OWN_FILE = { write: { "{{id}}": "{{id}}" } };

test("a question keeps the step's edits and spends no attempt", async () => {
  const repo = flow(
    { retry: { attempts: 1 }, steps: [writer("a")] },
    { script: { a: [{ write: { half: "1" }, ask: "Which colour?" }, "Finished"] } },
  );
  const waiting = await repo.run();
  expect([waiting.code, waiting.steps.a.status]).toEqual([3, "waiting"]);
  const result = await repo.crew(["answer", waiting.doc.run, "a", "Teal"]);
  expect([result.code, result.steps.a.attempts, repo.tree(result)]).toEqual([0, 1, ["half"]]);
  expect(repo.prompts(result, "a")[1]).toMatch(/Which colour\?.*Teal/s);
});

test("an attempt that repeats an earlier tree and failure stops the step", async () => {
  const workflow = { retry: { attempts: 9 }, gates: { no: "false" }, steps: [writer("a", { gates: "no" })] };
  const result = await flow(workflow, { script: { a: OWN_FILE } }).run();
  expect(result.steps.a).toMatchObject({
    status: "deadlettered",
    attempts: 2,
    error: expect.stringContaining("same way"),
  });
});

// These take minutes by a real clock.
test("backoff starts at a second, doubles up to a minute and varies by 30%; a red gate does not wait", () => {
  const waits = (step, random, behaviour) =>
    simulate(
      { gates: { g: "false" }, steps: [{ id: "a", run: "true", retry: { attempts: 9 }, ...step }] },
      { random, ...behaviour },
    ).events.flatMap(({ type, notBefore, at }) => (type === "retry-scheduled" ? Math.max(0, notBefore - at + 1) : []));
  const crashing = { attempt: () => ({ kind: "crash" }) };
  expect(waits({}, 0.5, crashing)).toEqual([1, 2, 4, 8, 16, 32, 60, 60].map((seconds) => seconds * 1000));
  expect([0, 1].map((random) => waits({}, random, crashing)[0])).toEqual([700, 1300]);
  expect(waits({ gates: "g" }, 0.5, { gate: () => false })[0]).toBe(0);
});

test("agents and gates have 30 minutes, and agents 10 without output", () => {
  const limits = [];
  const note = (_, { timeout, action }) =>
    limits.push([timeout, action.idleTimeout].map((ms) => ms / 60_000 || "none"));
  simulate(
    { team: { roles: { reader: {} } }, gates: { g: "true" }, steps: [reader("a", { gates: "g" })] },
    { attempt: (...args) => void note(...args), gate: (...args) => note(...args) > 0 },
  );
  expect(limits).toEqual([
    [30, 10],
    [30, "none"],
  ]);
});
