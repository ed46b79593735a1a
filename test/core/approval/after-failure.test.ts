import { expect, test } from "vitest";
import { simulate } from "../../support/simulate.ts";
import { command, team } from "../../support/simulated-steps.ts";

const planner = (id, more) => ({ id, role: "reader", prompt: "Plan", plan: {}, ...more });
const PLAN = { output: { tasks: [{ id: "t", role: "writer", prompt: "Do", writes: ["t"], dependsOn: [] }] } };
const planning = ({ plan }) => plan && PLAN;
const started = ({ events }) => events.flatMap(({ type, steps }) => (type === "attempt-started" ? steps : []));

test("cancelling and retrying a plan does not approve it", () => {
  const steps = [planner("first"), planner("second", { dependsOn: "first" })];
  const run = simulate({ team, approval: "plan", steps }, { attempt: planning })
    .ask({ kind: "approve" })
    .ask({ kind: "cancel", step: "second" })
    .ask({ kind: "retry" });
  expect([run.statuses["second/t"], run.view.approval.plans.map(({ step }) => step)]).toEqual(["waiting", ["second"]]);
});

test.each([
  ["feeds a planner", {}, [planner("plan", { dependsOn: "part" })]],
  ["has approval: false", { approval: false }, []],
])("an include waits for its own approval even if its step %s", (_, more, others) => {
  const part = { id: "part", uses: { name: "part", approval: "plan", steps: [command("w")] }, ...more };
  const run = simulate({ team, steps: [part, ...others] }, { attempt: planning });
  expect([run.view.status, started(run)]).toEqual(["waiting", []]);
  expect(run.ask({ kind: "approve" }).view.status).toBe("succeeded");
});

test("only a planner's failure blocks what waits for approval, and retrying the planner brings that back", () => {
  const definition = (when) => ({
    team,
    approval: "plan",
    retry: { attempts: 1 },
    steps: [planner("plan", { when }), { id: "look", role: "reader", prompt: "Look" }, command("w")],
  });
  const attempt = (task) => (task.turn === 1 && task.id !== "w" ? { kind: "crash" } : planning(task));
  expect(simulate(definition(false), { attempt }).statuses.w).toBe("waiting");
  const failed = simulate(definition(true), { attempt });
  expect(failed.statuses.w).toBe("blocked");
  expect(failed.ask({ kind: "retry", step: "plan" }).statuses).toMatchObject({ w: "waiting", look: "deadlettered" });
});
