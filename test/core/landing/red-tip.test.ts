// Wrong work lands if its suite talks to another suite's server. The steps after it are not to blame.
import { expect, test } from "vitest";
import { stepsIn } from "../../support/simulate.ts";
import { builder, landedIn, timed } from "../../support/timed-runs.ts";

function afterFalseGreen(more, closeout, cure = "repair-1") {
  let fooled = false;
  const steps = [builder("wrong"), { id: "wait", run: "true", dependsOn: "wrong" }, builder("next", ["wait"], more)];
  return timed(steps, {
    workflow: { closeout: { gates: "test", ...closeout } },
    gate(held) {
      if (fooled) return held.includes(cure);
      fooled = true;
      return { verdict: "pass", alone: false };
    },
  });
}

test.each([
  ["in the queue", { gates: [] }, 1],
  ["by its own gates, on its last attempt", { retry: { attempts: 1 } }, 1],
  ["by its own gates, again after a repair", { retry: { attempts: 5 } }, 2],
])("a step that is turned down %s lands once the tip is repaired", (_, more, calls) => {
  const run = afterFalseGreen(more, { repair: { role: "builder" } });
  expect([run.view.goal.verdict, stepsIn(run.state.head.tree)]).toEqual(["achieved", ["next", "repair-1", "wrong"]]);
  expect(run.calls.filter((id) => id === "next")).toHaveLength(calls);
  expect(run.view.notices.join()).toContain("take turns");
});

test("without a repair role, it is blocked and told why", () => {
  const run = afterFalseGreen({ gates: [] }, {});
  expect([run.statuses.next, landedIn(run)]).toEqual(["blocked", ["wrong"]]);
  expect(run.view.steps.at(-1).error).toContain("already fail on the work that has landed");
});

test("a repair that leaves the tip red never lands", () => {
  const run = afterFalseGreen({ gates: [] }, { repair: { role: "builder", rounds: 2 } }, "repair-2");
  expect([run.view.goal.verdict, stepsIn(run.state.head.tree)]).toEqual(["achieved", ["next", "repair-2", "wrong"]]);
});
