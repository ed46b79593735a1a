import { expect, test } from "vitest";
import { calls } from "../../support/calls.ts";
import { flow, reader, TEAM, writes } from "../../support/flow.ts";

const task = (id, more = {}) => ({ id, role: "writer", prompt: `Do ${id}`, writes: [id], dependsOn: [], ...more });
const planning = (...tasks) => ({ output: { tasks } });

test("each kind of faulty plan goes back to the planner with its cause, and plan.gates judge every task", async () => {
  const faulty = [
    [/role "reader", which is not allowed/, task("a", { role: "reader", writes: [] })],
    [/cycle: /, task("a", { dependsOn: ["b"] }), task("b", { dependsOn: ["a"] })],
    [/3 tasks, and maxTasks allows at most 2/, task("a"), task("b"), task("c")],
    [/"a" and "b" overlap/, task("a"), task("b", { writes: ["a"] })],
  ];
  const sound = [task("a"), task("b", { writes: ["a", "b"], dependsOn: ["a"] })];
  const plan = { roles: "writer", maxTasks: 2, gates: "noted" };
  const repo = flow(
    {
      overlap: "error",
      gates: { noted: 'echo "$CREW_STEP" >> "$OUT/gated"' },
      steps: [reader("plan", { plan, retry: { attempts: 5 } })],
    },
    {
      script: {
        plan: [...faulty.map(([, ...tasks]) => planning(...tasks)), planning(...sound)],
        "plan/*": { write: { "{{name}}": "1" } },
      },
    },
  );
  const result = await repo.run();
  expect([result.code, result.steps.plan.output, repo.lines("gated")]).toEqual([
    0,
    { tasks: sound },
    ["plan/a", "plan/b"],
  ]);
  const prompts = repo.prompts(result, "plan");
  for (const [index, [cause]] of faulty.entries()) {
    expect(prompts[index]).not.toMatch(cause);
    expect(prompts[index + 1]).toMatch(cause);
  }
});

test("a hash that was shown before steps were added approves nothing", async () => {
  const repo = flow({ approval: "plan", steps: [writes("a")] });
  const { doc: before } = await repo.run();
  repo.write({ "../more.yaml": [writes("late")] });
  const { doc: after } = await repo.crew(["add", "../more.yaml"]);
  expect(after.approval.steps.map(({ id }) => id)).toEqual(["a", "late"]);
  expect((await repo.crew(["approve-plan", "--hash", before.approval.hash])).code).toBe(2);
  const result = await repo.crew(["approve-plan", "--hash", after.approval.hash]);
  expect([result.code, repo.tree(result)]).toEqual([0, ["a", "late"]]);
});

test("an include's plan holds back its own steps only, and an edit replaces it before any task starts", async () => {
  const part = { name: "part", approval: "plan", steps: [reader("plan", { plan: {} }), writes("own")] };
  const repo = flow(
    { team: TEAM, steps: [writes("free"), { id: "part", uses: "./part.yaml" }] },
    {
      files: { "part.yaml": part },
      script: { "part/plan": planning(task("a")), "part/plan/*": { write: { "{{name}}": "1" } } },
    },
  );
  const waiting = await repo.run();
  expect([waiting.code, repo.tree(waiting)]).toEqual([3, ["free", "part.yaml"]]);
  repo.write({ "../edit.json": JSON.stringify({ tasks: [task("z")] }) });
  const result = await repo.crew(["approve-plan", "--edit", "../edit.json"]);
  expect([result.code, repo.tree(result)]).toEqual([0, ["free", "own", "part.yaml", "z"]]);
});

test("a rejected run takes no answer and no retry, and is not delivered", async () => {
  const repo = flow({ steps: [{ id: "q", ask: "Which?" }] });
  const { doc } = await repo.run();
  await repo.crew(["reject"]);
  const requests = [["answer", doc.run, "q", "This", "--no-resume"], ["retry"], ["merge"], ["pr"]];
  for (const refused of await Promise.all(requests.map((args) => repo.crew(args))))
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("was rejected") });
  expect((await repo.crew(["reject", "--lift"])).steps.q.status).toBe("waiting");
});

test("an include keeps the parent's protect and holds only its own steps for approval", async () => {
  const part = {
    approval: "plan",
    protect: "inner",
    inputs: { file: { type: "string" } },
    steps: [{ id: "w", run: "mkdir -p d; touch ${{ inputs.file }}", writes: "**" }],
  };
  const each = { id: "i", forEach: ["d/.dot", "inner", "outer"], uses: "./part.yaml", with: { file: "${{ item }}" } };
  const steps = [each, { id: "unscoped", run: "touch stray" }, writes("own")];
  const repo = flow({ protect: "outer", steps }, { files: { "part.yaml": part } });
  const waiting = await repo.run();
  expect([waiting.code, calls(repo.journal(waiting)).sort()]).toEqual([3, ["own", "unscoped"]]);
  const result = await repo.crew(["approve-plan"]);
  expect(["i/inner/w", "i/outer/w", "unscoped"].map((id) => result.steps[id].failure.paths)).toEqual([
    ["inner"],
    ["outer"],
    ["stray"],
  ]);
  expect(repo.tree(result)).toEqual(["d/.dot", "own", "part.yaml"]);
});
