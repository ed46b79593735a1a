import { expect, test } from "vitest";
import { flow, reader } from "../../support/flow.ts";

test("an answer that does not meet the question's schema is refused, and the question stays open", async () => {
  const repo = flow({ steps: [{ id: "ship", ask: "Ship it?", output: { enum: ["yes", "no"] } }] });
  const asked = await repo.run();
  expect([asked.code, asked.steps.ship.waitingFor.question]).toEqual([3, "Ship it?\nAnswer with one of: yes, no"]);
  const typo = await repo.crew(["answer", "ship", "yse"]);
  expect([typo.code, typo.stderr]).toEqual([2, expect.stringContaining('["yes","no"]')]);
  const { code, steps } = await repo.crew(["answer", "ship", "yes\n"]);
  expect([code, steps.ship.output]).toEqual([0, "yes"]);
});

test("lint refuses a schema that no answer can meet", async () => {
  const { code, stderr } = await flow({ steps: [{ id: "n", ask: "How many?", output: { type: "number" } }] }).run();
  expect([code, stderr]).toEqual([2, expect.stringContaining("an answer is text")]);
});

test("a nested list, an included workflow and each item are held to their schemas", async () => {
  const needs = (key) => ({ type: "object", required: [key] });
  const inner = [{ id: "a", run: "echo 1" }];
  const repo = flow(
    {
      steps: [
        { id: "list", steps: inner, output: needs("a") },
        { id: "bad-list", steps: inner, output: needs("b") },
        { id: "include", uses: "./part.yaml", output: needs("n") },
        { id: "bad-include", uses: "./part.yaml", output: needs("m") },
        { id: "each", forEach: ["x"], steps: inner, output: needs("a") },
      ],
    },
    { files: { "part.yaml": { name: "part", steps: inner, outputs: { n: "${{ steps.a.output }}" } } } },
  );
  const { code, statuses, steps } = await repo.run();
  expect([code, steps["bad-include"].error]).toEqual([1, expect.stringContaining("required property 'm'")]);
  expect(statuses).toMatchObject({ list: "done", "bad-list": "deadlettered", include: "done", each: "done" });
});

test("an output is validated whatever the agent claims, and a silent agent is stopped", async () => {
  const output = { type: "object", required: ["n"], properties: { n: { type: "number" } } };
  const steps = [reader("a", { output }), reader("b", { idleTimeout: "100ms", retry: { attempts: 1 } })];
  const result = await flow(
    { steps },
    { script: { a: [{ output: { n: "one" } }, { output: { n: 1 } }], b: { hang: true } } },
  ).run();
  expect(result.steps.a).toMatchObject({ attempts: 2, output: { n: 1 } });
  expect(result.steps.b.failure.kind).toBe("idle");
});
