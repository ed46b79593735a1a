import { expect, test } from "vitest";
import { flow, reader, writer, writes } from "../../support/flow.ts";

const task = (id, more = {}) => ({
  id,
  role: "writer",
  prompt: `Do ${id}`,
  writes: [`src/${id}`],
  dependsOn: [],
  ...more,
});
const planning = (...tasks) => ({ output: { tasks } });
const planner = (more = {}) => reader("plan", { plan: { roles: "writer", writes: "src", maxTasks: 3 }, ...more });
const BUILD = { "plan/*": { write: { "src/{{name}}": "1" } } };

test("before approval only readers and what the planner needs may start", async () => {
  const steps = [
    { id: "facts", run: "true" },
    planner({ dependsOn: "facts" }),
    reader("look"),
    writes("write"),
    { id: "command", run: "true" },
    writes("free", { approval: false }),
  ];
  const repo = flow(
    { approval: "plan", steps },
    {
      script: {
        plan: planning(task("a"), task("b", { dependsOn: ["a"], prompt: "Keep ${{ env.HOME }}" })),
        look: "Seen",
        ...BUILD,
      },
    },
  );
  const waiting = await repo.run();
  expect([waiting.code, waiting.doc.approval.status]).toEqual([3, "pending"]);
  expect(
    Object.values(waiting.steps)
      .filter(({ attempts }) => attempts > 0)
      .map(({ id }) => id),
  ).toEqual(["facts", "plan", "look", "free"]);

  const other = await repo.run();
  expect(other.doc.approval.hash).not.toBe(waiting.doc.approval.hash);
  expect((await repo.crew(["approve-plan"])).code).toBe(2);
  expect((await repo.crew(["approve-plan", waiting.doc.run, "--hash", other.doc.approval.hash])).code).toBe(2);
  const result = await repo.crew(["approve-plan", waiting.doc.run, "--hash", waiting.doc.approval.hash]);
  expect([result.code, result.doc.approval.status, repo.tree(result)]).toEqual([
    0,
    "approved",
    ["free", "src/a", "src/b", "write"],
  ]);
  expect(repo.prompts(result, "plan/b")[0]).toContain("Keep ${{ env.HOME }}");
  expect((await repo.crew(["status", other.doc.run])).doc.status).toBe("waiting");
});

test("with no planner the declared steps are the plan, and a step can ask for its own approval", async () => {
  const repo = flow({ approval: "plan", steps: [writes("a"), writes("b", { dependsOn: "a", approval: true })] });
  const first = await repo.run();
  expect([first.code, first.doc.head]).toEqual([3, first.doc.base]);
  expect((await repo.crew(["approve-plan"])).statuses).toEqual({ a: "done", b: "waiting" });
  expect((await repo.crew(["approve-plan"])).code).toBe(0);
  expect((await repo.run(["--approve"])).code).toBe(0);
});

test("a faulty plan goes back to the planner, and a planner that never mends it fails the run", async () => {
  const bad = planning(task("a", { writes: ["lib/a"] }), task("b", { dependsOn: ["nobody"] }));
  const mended = flow({ steps: [planner()] }, { script: { plan: [bad, planning(task("a"))], ...BUILD } });
  const result = await mended.run();
  expect([result.code, result.steps.plan.attempts]).toEqual([0, 2]);
  expect(mended.prompts(result, "plan")[1]).toMatch(/lib\/a.*nobody/s);

  const hopeless = await flow(
    { approval: "plan", steps: [planner(), writes("w")] },
    { script: { plan: planning({ ...task("a"), run: "rm -rf ." }) } },
  ).run();
  expect([hopeless.code, hopeless.statuses]).toEqual([1, { plan: "deadlettered", w: "blocked" }]);
});

test("a later plan needs its own approval", async () => {
  const steps = [planner(), planner({ id: "next", dependsOn: "plan" })];
  const repo = flow(
    { approval: "plan", steps },
    { script: { plan: planning(task("a")), next: planning(task("b")), "*/*": BUILD["plan/*"] } },
  );
  const first = await repo.run();
  const second = await repo.crew(["approve-plan"]);
  expect([second.code, second.steps["next/b"].attempts]).toEqual([3, 0]);
  expect(second.doc.approval.hash).not.toBe(first.doc.approval.hash);
  expect((await repo.crew(["approve-plan"])).code).toBe(0);
});

test("changes can be requested, and a rejection stands until a person lifts it", async () => {
  const repo = flow(
    { approval: "plan", steps: [planner()] },
    { script: { plan: [planning(task("a")), planning(task("b"))], ...BUILD } },
  );
  await repo.run();
  const changed = await repo.crew(["approve-plan", "--request-changes", "Use b instead"]);
  expect([changed.code, Object.keys(changed.steps)]).toEqual([3, ["plan", "plan/b"]]);
  expect(repo.prompts(changed, "plan")[1]).toContain("Use b instead");
  expect(await repo.crew(["approve-plan", "--reject"])).toMatchObject({ code: 130, doc: { status: "cancelled" } });
  expect((await repo.crew(["resume"])).stderr).toContain("was rejected");
  expect((await repo.crew(["approve-plan", changed.doc.run])).code).toBe(0);
});

test("an edit widens an approved task's scope and keeps its work", async () => {
  const script = {
    plan: planning(task("a"), task("b")),
    "plan/a": BUILD["plan/*"],
    "plan/b": [{ write: { "src/b": "1", "src/more": "1" } }, "Nothing to add."],
  };
  const repo = flow(
    { approval: "plan", retry: { attempts: 1 }, steps: [planner(), writes("last", { dependsOn: "plan" })] },
    { script },
  );
  expect((await repo.run(["--approve"])).statuses).toEqual({
    plan: "blocked",
    "plan/a": "done",
    "plan/b": "deadlettered",
    last: "blocked",
  });
  repo.write({ "../edit.yaml": { tasks: [task("b", { writes: ["src/b", "src/more"] })] } });
  const result = await repo.crew(["approve-plan", "--edit", "../edit.yaml"]);
  expect([result.code, result.steps["plan/a"].attempts, repo.tree(result)]).toEqual([
    0,
    1,
    ["last", "src/a", "src/b", "src/more"],
  ]);
});

test("a planner cannot unlock a gate's script, and a step cannot approve its own run", async () => {
  const steps = [reader("plan", { plan: { roles: "writer", gates: "check" } })];
  const script = { plan: planning(task("a", { writes: ["check.sh"] })), "plan/a": { write: { "check.sh": "true" } } };
  const cheat = await flow(
    { gates: { check: "sh check.sh" }, steps },
    { script, files: { "check.sh": "false" } },
  ).run();
  expect(cheat.steps["plan/a"].error).toContain("check.sh");

  const repo = flow({ approval: "plan", steps: [writer("a")] }, { script: { a: "Done" } });
  const { doc } = await repo.run();
  expect((await repo.crew(["approve-plan"], { env: { CREW_RUN: doc.run } })).code).toBe(2);
});
