import { expect, test } from "vitest";
import { flow, reader, TEAM, writer } from "../../support/flow.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const fan = (count) => writer("fan", { forEach: numbers(count), writes: "fan/${{ item }}" });
const OWN_FILE = { write: { "{{id}}": "{{id}}" } };
const calls = (repo, result) => repo.journal(result).filter(({ type, agent }) => type === "attempt-started" && agent);

test("20 ready steps use 4 agent processes and give 20 commits, each with its own file", async () => {
  const repo = flow({ coalesce: { maxTasks: 5 }, steps: [fan(20)] }, { script: { "fan/*": OWN_FILE } });
  const result = await repo.run();
  expect([result.code, calls(repo, result).length, result.doc.processesSaved]).toEqual([0, 4, 16]);
  const log = repo
    .git("log", "--name-only", "--format=%s", `${result.doc.base}..${result.doc.head}`)
    .replaceAll(": Done.\n\n", "=");
  expect(log.split("\n").sort()).toEqual(
    numbers(20)
      .map((number) => `fan/${number}=fan/${number}`)
      .sort(),
  );
});

test("an unanswered member reruns alone, and a stray change reruns all, neither spending an attempt", async () => {
  const definition = { coalesce: { maxTasks: 3 }, maxConcurrency: 1, retry: { attempts: 1 }, steps: [fan(3)] };
  const skipped = flow(definition, { script: { "fan/2": [{ unanswered: true }, OWN_FILE], "fan/*": OWN_FILE } });
  const first = await skipped.run();
  expect([first.code, calls(skipped, first).map(({ steps }) => steps.join())]).toEqual([
    0,
    ["fan/1,fan/2,fan/3", "fan/2"],
  ]);

  const strayed = flow(definition, { script: { "fan/2": [{ write: { stray: "1" } }, OWN_FILE], "fan/*": OWN_FILE } });
  const second = await strayed.run();
  expect([second.code, calls(strayed, second).length, strayed.tree(second)]).toEqual([
    0,
    4,
    ["fan/1", "fan/2", "fan/3"],
  ]);
  expect(second.steps["fan/2"].attempts).toBe(1);
});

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

test("a spent budget, failed attempts included, holds across a resume until it is raised", async () => {
  const usage = { usd: 0.5, inputTokens: 10 };
  const script = {
    a: [
      { fail: "No", usage },
      { text: "Yes", usage },
    ],
    b: { text: "Yes", usage },
  };
  const repo = flow({ budget: { usd: 1 }, steps: [reader("a"), reader("b", { dependsOn: "a" })] }, { script });
  const waiting = await repo.run();
  expect([waiting.code, waiting.statuses, waiting.doc.usage.usd]).toEqual([3, { a: "done", b: "waiting" }, 1]);
  expect((await repo.crew(["resume"])).code).toBe(3);
  const result = await repo.crew(["resume", "--budget-usd", "2"]);
  expect([result.code, result.doc.usage]).toEqual([0, { usd: 1.5, inputTokens: 30, outputTokens: 0 }]);
});

test("a dollar budget that cannot be counted is refused at the start", async () => {
  const repo = flow({ budget: { usd: 1 }, steps: [reader("a")] });
  repo.write({ "../bin/codex": "#!/bin/sh\nexit 1\n" });
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("price") });
});

test("a bad key fails once for all steps; a usage limit parks them and spends nothing", async () => {
  const steps = [reader("all", { forEach: numbers(3) })];
  const locked = flow(
    { maxConcurrency: 1, steps },
    { script: { "all/*": { fail: { kind: "auth", message: "Invalid key" } } } },
  );
  const refused = await locked.run();
  expect([refused.code, calls(locked, refused).length, refused.steps["all/3"].error]).toEqual([1, 1, "Invalid key"]);

  const limited = { "all/1": [{ fail: { kind: "quota", retryAfter: "200ms" } }, "Fine"], "all/*": "Fine" };
  const parked = await flow({ retry: { attempts: 1, backoff: "1ms" }, steps }, { script: limited }).run();
  expect([parked.code, parked.steps["all/1"].attempts]).toEqual([0, 1]);

  const broke = flow({ steps: [reader("a")] }, { script: { a: [{ fail: { kind: "quota" } }, "Fine"] } });
  expect((await broke.run()).code).toBe(3);
  expect((await broke.crew(["resume"])).code).toBe(0);
});

test("a ladder steps over what is missing and climbs on failure; --agent overrides it", async () => {
  const shell = (line) => ({ provider: "command", command: ["sh", "-c", line] });
  const team = {
    agents: { cheap: shell("exit 1"), strong: shell("echo strong") },
    roles: { reader: { agent: ["codex", "cheap", "strong"] } },
  };
  const repo = flow({ team, steps: [reader("a")] });
  expect((await repo.run()).steps.a).toMatchObject({ output: "strong", attempts: 2 });
  expect((await repo.run(["--agent", "strong"])).steps.a.attempts).toBe(1);
  expect(await repo.run(["--agent", "strnog"])).toMatchObject({ code: 2, stderr: expect.stringContaining('"strong"') });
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
