// Features that meet, in the simulated world.
import { expect, test } from "vitest";
import { simulate, stepsIn } from "../../support/simulate.ts";

const team = { roles: { writer: { access: "write" }, reader: {} } };
const command = (id, more) => ({ id, run: "true", writes: id, ...more });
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

test("an optional parent that failed its checks is excused only if nothing of it landed", () => {
  const part = (writes) => ({
    name: "part",
    gates: { suite: "false" },
    closeout: { gates: "suite" },
    steps: [{ id: "w", run: "true", writes }],
  });
  const statusWith = (step) =>
    simulate({ gates: { own: "false" }, steps: [{ id: "p", optional: true, ...step }] }, { gate: () => false }).view
      .status;
  expect(statusWith({ uses: part("w") })).toBe("unmet");
  expect(statusWith({ uses: part(undefined) })).toBe("succeeded");
  expect(statusWith({ gates: "own", steps: part(undefined).steps })).toBe("succeeded");
});

test("an include's landing, changed and effectiveness are its own", () => {
  const writer = { id: "w", role: "writer", prompt: "Do", writes: "w" };
  const including = (more, behaviour) => {
    const uses = { name: "part", steps: [writer], ...more };
    return simulate({ team, steps: [command("docs"), { id: "p", uses }] }, behaviour).view.steps;
  };
  const landing = { gates: { suite: "true" }, landing: { gates: "suite", fixAttempts: 3 } };
  expect(including(landing, { gate: (steps) => !steps.includes("p/w") })[2].attempts).toBe(4);
  expect(including({ closeout: { changed: "docs" } })[1].error).toContain("nothing that matches docs");
  const mute = { closeout: { effectiveness: "fail" }, steps: [{ id: "r", role: "reader", prompt: "Say" }] };
  expect(including(mute, { attempt: () => ({ output: "" }) })[1].error).toContain("its answer was empty");
});

test("a workflow with a landWith group can be included twice in a row", () => {
  const uses = { name: "part", steps: [command("a", { landWith: "g" }), command("b", { landWith: "g" })] };
  const steps = [
    { id: "one", uses },
    { id: "two", uses, dependsOn: "one" },
  ];
  expect(simulate({ steps }).view.status).toBe("succeeded");
});

test("retrying what held up one member of a group lands the whole group", () => {
  const steps = [
    command("cause"),
    command("a", { landWith: "g" }),
    command("b", { landWith: "g", dependsOn: "cause" }),
  ];
  const failed = simulate({ steps }, { attempt: ({ id, turn }) => id === "cause" && turn === 1 && { kind: "crash" } });
  expect(stepsIn(failed.ask({ kind: "retry", step: "cause" }).state.head.tree)).toEqual(["a", "b", "cause"]);
});

test("a faulty expression fails its own step, not the group that it would have joined", () => {
  const writer = (id, message) => ({ id, role: "writer", prompt: "Do", writes: id, message });
  const steps = [writer("good"), writer("bad", "${{ fromJSON('{') }}")];
  const { statuses } = simulate({ team, coalesce: { maxTasks: 2 }, steps }, { concurrency: 1 });
  expect(statuses).toEqual({ good: "done", bad: "deadlettered" });
});

test("an agent gate waits out an overloaded provider, as a step does", () => {
  let calls = 0;
  const definition = {
    team,
    gates: { review: { role: "reader", prompt: "Judge" } },
    steps: [command("a", { gates: "review" })],
  };
  const gate = () => ++calls > 5 || { failure: { kind: "overload", message: "busy" } };
  expect(simulate(definition, { gate }).view.status).toBe("succeeded");
  expect(simulate(definition, { gate: () => ({ failure: { kind: "overload", message: "busy" } }) }).statuses.a).toBe(
    "blocked",
  );
});

test("writes that come from a step's output unlock nothing, by whatever detour", () => {
  const output = "${{ steps.pick.output }}";
  const inner = { id: "w", run: "true", forEach: ["${{ inputs.file }}"], writes: "${{ item }}" };
  const uses = { name: "part", inputs: { file: { type: "string" } }, steps: [inner] };
  const steps = [
    { id: "pick", run: "true" },
    { id: "env", dependsOn: "pick", run: "true", env: { FILE: output }, writes: "${{ env.FILE }}" },
    { id: "with", dependsOn: "pick", uses, with: { file: output } },
    { id: "literal", forEach: ["steps/check.sh"], run: "true", writes: "${{ item }}" },
  ];
  const authored = [];
  simulate({ steps }, { attempt: (task) => void authored.push(...task.authored) });
  expect(authored).toEqual(["steps/check.sh"]);
});

test("a step that is retried with its optional dependency waits for it again", () => {
  const steps = [command("b", { dependsOn: "a" }), command("a", { optional: true })];
  const attempt = ({ id, turn }, { checkout }) =>
    (id === "a" ? turn === 1 : !stepsIn(checkout.revision.tree).includes("a")) && { kind: "crash" };
  expect(simulate({ steps }, { attempt }).ask({ kind: "retry" }).statuses).toEqual({ a: "done", b: "done" });
});

test("a parent frees its lock while it waits for a person, even though other steps are running", () => {
  const locked = {
    id: "p",
    locks: "db",
    priority: 1,
    steps: [command("a"), { id: "q", dependsOn: "a", ask: "Go on?" }],
  };
  const steps = [locked, command("slow"), command("other", { locks: "db" })];
  let slowAt = -1;
  const onRest = ({ running }) => {
    slowAt = [...running].findIndex(({ nodes }) => nodes[0].id === "slow");
  };
  const pick = (count) => (slowAt === 0 && count > 1 ? 1 : 0);
  const { events } = simulate({ steps }, { pick, onRest });
  const order = events.flatMap(({ type, step }) => (type === "step-ended" ? step : []));
  expect(order).toEqual(["p/a", "other", "slow"]);
});
