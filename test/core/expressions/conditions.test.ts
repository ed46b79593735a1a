import { expect, test } from "vitest";
import { condition, renderText } from "../../../src/workflow/definition/expression/index.ts";
import { flow } from "../../support/flow.ts";

const NO = [
  "false",
  "FALSE",
  " False\n",
  "0",
  "0\n",
  "00",
  "0.0",
  "no",
  "No",
  "n",
  "off",
  "null",
  "none",
  "",
  " ",
  undefined,
];
const YES = ["true", "1", "yes", "on", "10", "0.5", "falsey", "not now", "no\nyes", "production"];
const HOLDS = [
  "env.X",
  "${{ env.X }}",
  "(env.X)",
  "!!env.X",
  "env.X && 'yes'",
  "'yes' && env.X",
  "env.X || 'no'",
  "case(env.X, true, false)",
  "format('{0}', env.X)",
];

test.each([...NO, ...YES])("%j counts alike in every form of a condition, and its negation never agrees", (X) => {
  for (const form of HOLDS) {
    expect(condition(form, { env: { X } }), form).toBe(YES.includes(X));
    expect(condition(`!(${form.replace(/\$\{\{|\}\}/g, "")})`, { env: { X } }), form).toBe(!YES.includes(X));
  }
});

test("text that is used as a value keeps its worth", () => {
  const context = { env: { N: "0" } };
  expect(renderText("${{ env.N || '5' }}", context)).toBe("0");
  expect(condition("(env.N || '5') == '0'", context)).toBe(true);
});

test("a run and its plan read no as no, in when and in until", async () => {
  const repo = flow({
    inputs: { ship: { type: "string", default: "No" } },
    steps: [
      { id: "deploy", when: "env.DEPLOY", run: "true" },
      { id: "rehearse", when: "${{ !env.DEPLOY }}", run: "true" },
      { id: "ship", when: "inputs.ship", run: "true" },
      {
        id: "poll",
        run: "test ${{ loop.round }} = 2 && echo true || echo false",
        loop: { until: "steps.poll.output", max: 3 },
      },
    ],
  });
  repo.env.DEPLOY = "false";
  const { statuses, steps } = await repo.run();
  expect(statuses).toEqual({ deploy: "skipped", rehearse: "done", ship: "skipped", poll: "done" });
  expect(steps.poll.round).toBe(2);
  expect((await repo.crew(["plan", "flow.yaml"])).steps.ship.skipped).toBe(true);
});
