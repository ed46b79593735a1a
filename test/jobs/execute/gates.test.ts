import { expect, test } from "vitest";
import { flow, TEAM, writer, writes } from "../../support/flow.ts";

test("a gate has its own cwd, env, timeout and inconclusive codes, and keep spares a cache", async () => {
  const gates = {
    placed: { run: 'test "$WHERE" = "${PWD##*/}"', cwd: "sub", env: { WHERE: "sub" } },
    slow: { run: "sleep 60", timeout: "100ms" },
    unsure: { run: "exit 75", inconclusive: [75] },
    warm: "test -f cache/x",
  };
  const steps = Object.keys(gates).map((id) => ({ id, run: "mkdir -p cache; touch cache/x", gates: id }));
  const files = { "sub/file": "", ".gitignore": "cache\n" };
  const result = await flow({ maxConcurrency: 1, workspace: { keep: "cache" }, gates, steps }, { files }).run();
  expect(result.statuses).toEqual({ placed: "done", slow: "deadlettered", unsure: "blocked", warm: "done" });
});

test("an agent gate sees the diff and hands its findings back; one that rambles blames nobody", async () => {
  const workflow = {
    team: TEAM,
    gates: { review: { role: "reader", prompt: "Judge it" } },
    steps: [writer("a", { gates: "review" })],
  };
  const a = [{ write: { a: "draft" } }, { write: { a: "final" } }];
  const verdicts = [
    { output: { pass: false, findings: "Only a draft" } },
    { output: { pass: true, findings: "Good" } },
  ];
  const strict = flow(workflow, { script: { a, review: verdicts } });
  const result = await strict.run();
  expect([result.code, result.doc.goal.verdict, strict.show(result, "a")]).toEqual([0, "achieved", "final"]);
  expect(strict.prompts(result, "review")[0]).toContain("+draft");
  expect(strict.prompts(result, "a")[1]).toContain("Only a draft");

  const vague = flow(workflow, { script: { a, review: ["Looks fine", "I would pass it", "pass: true", verdicts[1]] } });
  expect((await vague.run()).statuses).toEqual({ a: "blocked" });
  const retried = await vague.crew(["retry"]);
  expect([retried.code, retried.steps.a.attempts, vague.show(retried, "a")]).toEqual([0, 1, "draft"]);
});

test("a red gate is repaired on the same work, with its log in the prompt", async () => {
  const gates = { check: 'touch left-by-gate; test -f fixed || { echo "error: fixed is missing"; exit 1; }' };
  const repo = flow(
    { gates, steps: [writer("a", { gates: "check" })] },
    { script: { a: [{ write: { first: "1" }, summary: "Tried one" }, { write: { fixed: "1" } }] } },
  );
  const result = await repo.run();
  expect([result.code, result.doc.goal.verdict, result.steps.a.attempts]).toEqual([0, "achieved", 2]);
  expect(repo.tree(result)).toEqual(["first", "fixed"]);
  expect(repo.prompts(result, "a")[1]).toMatch(/Tried one.*error: fixed is missing.*The whole log/s);
  expect(repo.git("rev-list", "--count", `${result.doc.base}..${result.doc.head}`)).toBe("1");
  // The red is confirmed, and the closeout's tree is the one that the step's gate passed.
  expect(repo.journal(result).filter(({ type }) => type === "gate-started")).toHaveLength(3);
});

test("an empty gate is refused before anything runs", async () => {
  const repo = flow({
    inputs: { test: { type: "string" } },
    gates: { suite: "sh -c ${{ inputs.test }}" },
    steps: [writes("a", { gates: "suite" })],
  });
  expect(await repo.run(["-i", "test= "])).toMatchObject({ code: 2, stderr: expect.stringContaining("empty") });
});
