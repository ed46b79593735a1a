// Features that meet, through the CLI.
import { expect, test } from "vitest";
import { flow, reader, TEAM, writer, writes } from "../../support/flow.ts";

const IN_PLACE = { workspace: { isolation: "none" } };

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

test("odd items make children of their own, in the order of priority and under a lock", async () => {
  const mutex = 'mkdir "$OUT/lock"; echo "$CREW_STEP" >> "$OUT/order"; rmdir "$OUT/lock"';
  const steps = [
    { id: "each", forEach: ["a", "a/b", "", "__proto__"], steps: [{ id: "b", run: "echo ${{ item }}" }] },
    { id: "late", locks: "db", run: mutex },
    { id: "early", locks: "db", priority: 1, run: mutex },
    { id: "slow", run: "sleep 60", optional: true },
  ];
  const repo = flow({
    ...IN_PLACE,
    description: "Odd names",
    "x-note": 1,
    timeout: "1s",
    steps: steps.map((step) => (step.id === "slow" ? step : { ...step, timeout: "1m" })),
  });
  const result = await repo.run();
  expect([result.code, result.steps.each.output.map(({ b }) => b)]).toEqual([0, ["a", "a/b", "", "__proto__"]]);
  expect([result.steps["each/a/b~2"].output, result.steps.slow.failure.kind]).toEqual(["a", "timeout"]);
  expect(repo.lines("order")).toEqual(["early", "late"]);
});

test("without git, a gate that passed before a person had the folder is run again", async () => {
  const steps = [writes("a", { gates: "there" }), { id: "wait", dependsOn: "a", ask: "Go on?" }];
  const repo = flow({ ...IN_PLACE, gates: { there: "grep -q a a" }, steps }, { git: false });
  const { doc } = await repo.run();
  repo.write({ a: "gone" });
  expect((await repo.crew(["answer", doc.run, "wait", "yes"])).doc.status).toBe("unmet");
});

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

test("what a followed branch changed does not count as the run's change", async () => {
  const steps = [writes("a"), { id: "wait", dependsOn: "a", ask: "Go on?" }];
  const repo = flow(
    { team: TEAM, workspace: { follow: "main" }, closeout: { changed: ["a", "docs"] }, steps },
    { script: { "*": "No" } },
  );
  const { doc } = await repo.run();
  repo.commit({ docs: "theirs" });
  const result = await repo.crew(["answer", doc.run, "wait", "yes"]);
  expect([repo.tree(result), result.doc.goal.reasons]).toEqual([
    ["a", "docs"],
    ["nothing that matches docs was changed"],
  ]);
});

test("--reuse keeps a plan, an include's work and its artifacts, and gates them anew", async () => {
  const call = 'echo "$CREW_STEP" >> "$OUT/calls"';
  const script = {
    plan: { run: call, output: { tasks: [{ id: "t", role: "writer", prompt: "Do", writes: ["t"] }] } },
    "plan/t": { run: call, write: { t: "1" } },
  };
  const build = { id: "build", run: `${call}; echo built | tee out > made`, writes: "made", artifacts: "out" };
  const steps = [
    reader("plan", { plan: { roles: "writer", gates: "counted" } }),
    { id: "part", uses: { name: "part", steps: [build] } },
    { id: "use", dependsOn: ["part", "plan"], run: "cat out t; echo ${{ inputs.word }}" },
  ];
  const repo = flow(
    { inputs: { word: { type: "string" } }, gates: { counted: 'echo gate >> "$OUT/gates"' }, steps },
    { script, files: { ".gitignore": "out\n" } },
  );
  const first = await repo.run(["-i", "word=one"]);
  const gated = repo.lines("gates").length;
  const second = await repo.run(["-i", "word=two", "--reuse", first.doc.run]);
  expect([second.code, second.steps.use.output, repo.lines("calls").length]).toEqual([0, "built\n1two", 3]);
  expect(repo.lines("gates").length).toBeGreaterThan(gated);
});
