import { expect, test } from "vitest";
import { calls, IN_PLACE } from "../../support/calls.ts";
import { flow, reader, writer } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";
import { team } from "../../support/simulated-steps.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const fan = (count) => writer("fan", { forEach: numbers(count), writes: "fan/${{ item }}" });
const OWN_FILE = { write: { "{{id}}": "{{id}}" } };
const agentStarts = (repo, result) =>
  repo.journal(result).filter(({ type, agent }) => type === "attempt-started" && agent);

test("a faulty expression fails its own step, not the group that it would have joined", () => {
  const writer = (id, message) => ({ id, role: "writer", prompt: "Do", writes: id, message });
  const steps = [writer("good"), writer("bad", "${{ fromJSON('{') }}")];
  const { statuses } = simulate({ team, coalesce: { maxTasks: 2 }, steps }, { concurrency: 1 });
  expect(statuses).toEqual({ good: "done", bad: "deadlettered" });
});

test("coalesced steps keep their own question, gate and place in the merge queue", async () => {
  const own = { write: { "{{name}}": "good" } };
  const script = {
    asks: [{ ...own, ask: "Which?" }, "Settled"],
    red: [{ write: { red: "bad" } }, own],
    culprit: { write: { culprit: "{{turn}}" } },
    "*": own,
  };
  const repo = flow(
    {
      maxConcurrency: 1,
      coalesce: { maxTasks: 9, maxBytes: 1000 },
      gates: { own: "! grep -qs bad red", suite: "test ! -e culprit" },
      landing: {
        gates: "suite",
        maxBatch: 4,
        fixAttempts: 0,
        dissolve: { fraction: 0.5, minEvictions: 2, strategy: "full" },
      },
      steps: [
        writer("asks", { writes: "asks" }),
        writer("red", { writes: "red", gates: "own" }),
        writer("culprit", { writes: "culprit", landWith: "pair" }),
        writer("partner", { writes: "partner", landWith: "pair" }),
        writer("apart", { writes: "apart", coalesce: false }),
        writer("wordy", { writes: "wordy", prompt: "x".repeat(1000) }),
      ],
    },
    { script },
  );
  const { doc } = await repo.run();
  const result = await repo.crew(["answer", doc.run, "asks", "That"]);
  const calls = repo.journal(result).flatMap(({ type, steps }) => (type === "attempt-started" ? steps.join() : []));
  expect(calls.sort()).toEqual(["apart", "asks", "asks,red,culprit,partner", "red", "wordy"]);
  expect([result.code, repo.tree(result), repo.show(result, "red")]).toEqual([
    1,
    ["apart", "asks", "red", "wordy"],
    "good",
  ]);
});

test("20 ready steps use 4 agent processes and give 20 commits, each with its own file", async () => {
  const repo = flow({ coalesce: { maxTasks: 5 }, steps: [fan(20)] }, { script: { "fan/*": OWN_FILE } });
  const result = await repo.run();
  expect([result.code, agentStarts(repo, result).length, result.doc.processesSaved]).toEqual([0, 4, 16]);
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
  expect([first.code, agentStarts(skipped, first).map(({ steps }) => steps.join())]).toEqual([
    0,
    ["fan/1,fan/2,fan/3", "fan/2"],
  ]);

  const strayed = flow(definition, { script: { "fan/2": [{ write: { stray: "1" } }, OWN_FILE], "fan/*": OWN_FILE } });
  const second = await strayed.run();
  expect([second.code, agentStarts(strayed, second).length, strayed.tree(second)]).toEqual([
    0,
    4,
    ["fan/1", "fan/2", "fan/3"],
  ]);
  expect(second.steps["fan/2"].attempts).toBe(1);
});

test("only steps that are alike share a process, and one that fails there runs again alone", async () => {
  const own = (id, more) => writer(id, { writes: id, ...more });
  const steps = [
    own("a"),
    own("fails"),
    own("overlaps", { writes: ["a", "overlaps"] }),
    reader("role"),
    own("agent", { agent: "codex" }),
    own("cwd", { cwd: "sub" }),
    own("env", { env: { A: "1" } }),
    own("locks", { locks: "db" }),
    own("artifacts", { artifacts: "out" }),
    { id: "parent", coalesce: false, steps: [own("child")] },
    own("b", { message: "Add b" }),
  ];
  const write = { write: { "{{name}}": "1" } };
  const repo = flow(
    { maxConcurrency: 1, overlap: "merge", coalesce: { maxTasks: 20 }, steps },
    { script: { role: "Fine", fails: [{ ...write, fail: "No" }, write], "*": write }, files: { "sub/keep": "" } },
  );
  const result = await repo.run();
  expect(calls(repo.journal(result)).filter((each) => /,|fails/.test(each))).toEqual(["a,fails,b", "fails"]);
  expect([result.code, result.steps.a.attempts, result.steps.fails.attempts]).toEqual([0, 1, 2]);
  expect(repo.git("show", "--format=%s", "--name-only", result.steps.b.commit)).toBe("Add b\n\nb");
});

test("a group has at most 5 steps and 100,000 bytes, and none forms while slots are free", async () => {
  const wordy = (id) => reader(id, { dependsOn: "many", prompt: "x".repeat(45_000) });
  const steps = [
    reader("few", { forEach: [1, 2] }),
    reader("many", { dependsOn: "few", maxConcurrency: 1, forEach: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] }),
    ...["a", "b", "c", "d", "e", "f"].map(wordy),
  ];
  const repo = flow({ ...IN_PLACE, maxConcurrency: 2, coalesce: true, steps }, { script: { "*": "Fine" } });
  const sizes = calls(repo.journal(await repo.run())).map((each) => each.split(",").length);
  expect(sizes.slice(0, 6)).toEqual([1, 1, 5, 5, 2, 2]);
});
