import { expect, test } from "vitest";
import { PLANNED, planOf, rigged, statuses, task } from "../../frontends/cli/support.ts";

async function waitingRun(p, ...tasks) {
  const run = p.run();
  (await p.r.started("plan")).succeed(planOf(...tasks));
  const { code, json } = await run.done;
  expect([code, json.approval.status]).toEqual([3, "pending"]);
  return json;
}

test("an approval is bound to one run and to the hash that was shown", async () => {
  const p = rigged(() => PLANNED);
  const first = await waitingRun(p, task("a"));
  const second = await waitingRun(p, task("a"));
  const unnamed = await p.crew(["approve-plan"]);
  expect(unnamed).toMatchObject({ code: 2, stderr: expect.stringContaining("2 runs wait") });
  expect((await p.crew(["approve-plan", first.run, "--hash", second.approval.hash])).code).toBe(2);

  const approved = await p.crew(["approve-plan", first.run, "--no-resume", "--json"]);
  expect([approved.code, approved.json.approval.status]).toEqual([0, "approved"]);
  expect(approved.stderr).toMatch(/writes a\n +Write a/);
  expect((await p.status(second.run)).approval.status).toBe("pending");
  expect(p.r.seen()).toEqual(["plan", "plan"]);
});

test("a rejection exits 130 and stands until a person lifts it", async () => {
  const p = rigged(() => PLANNED);
  await waitingRun(p, task("a"));
  const rejected = await p.crew(["approve-plan", "--reject", "--json"]);
  expect([rejected.code, rejected.json.status]).toEqual([130, "cancelled"]);
  expect(await p.crew(["resume"])).toMatchObject({ code: 2, stderr: expect.stringContaining("was rejected") });

  const lifted = p.start(["approve-plan"]);
  (await p.r.started("plan/a")).succeed();
  expect((await lifted.done).code).toBe(0);
});

test("a run that waits takes requested changes, and the new plan needs its own approval", async () => {
  const p = rigged(() => PLANNED);
  const run = p.run("--wait");
  (await p.r.started("plan")).succeed(planOf(task("a")));
  await run.says("approval is needed");
  expect((await p.crew(["approve-plan", "--request-changes", "Call it b"])).code).toBe(0);
  const planner = await p.r.started("plan");
  expect(planner.stdin).toContain("Call it b");
  run.seen.stderr = "";
  planner.succeed(planOf(task("b")));
  await run.says("approval is needed");

  expect((await p.crew(["approve-plan"])).code).toBe(0);
  (await p.r.started("plan/b")).succeed();
  expect(statuses((await run.done).json)).toEqual({ plan: "done", "plan/b": "done" });
});

test("a task that left its scope points to --edit, which widens it and keeps its work", async () => {
  const p = rigged(() => ({ ...PLANNED, retry: { attempts: 1 } }), { git: true });
  const run = p.run("--approve");
  (await p.r.started("plan")).succeed(planOf(task("a")));
  (await p.r.started("plan/a")).sh("echo 1 > a; echo 2 > extra; echo done; exit 0");
  const failed = await run.done;
  const pointer = `crew approve-plan --edit plan.yaml ${failed.json.run}`;
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining(pointer) });
  expect((await p.crew(["deadletter"])).stdout).toContain(pointer);

  const { stdout } = await p.crew(["approve-plan", "--print-plan"]);
  p.write({ "../bad.yaml": stdout.replace("builder", "nobody"), "../plan.yaml": stdout.replace("- a\n", "- '*'\n") });
  const refused = await p.crew(["approve-plan", "--edit", "../bad.yaml"]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("nobody") });
  const edited = p.start(["approve-plan", "--edit", "../plan.yaml", "--json"]);
  (await p.r.started("plan/a")).succeed();
  const { code, json, stderr } = await edited.done;
  expect(code).toBe(0);
  expect(p.git("show", `${json.branch}:extra`)).toBe("2");
  expect(stderr).toContain(`crew merge ${json.run}`);
});

test("answer continues a run that nobody drives", async () => {
  const p = rigged(() => ({
    steps: [{ id: "q", ask: "Which colour?" }],
    outputs: { colour: "${{ steps.q.output }}" },
  }));
  const waiting = await p.run().done;
  expect(waiting).toMatchObject({ code: 3, stderr: expect.stringContaining(`crew answer ${waiting.json.run} q`) });
  const { code, json, stderr } = await p.crew(["answer", "q", "light blue", "--json"]);
  expect([code, json.outputs]).toEqual([0, { colour: "light blue" }]);
  expect(stderr).toContain("colour:\n  light blue");
});
