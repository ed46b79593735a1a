import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, IN_PLACE, shell } from "../../support/calls.ts";
import { flow, reader, waitFor, writer, writes } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";

test("expressions keep their types, are null where nothing is, and are rendered once", async () => {
  const outputs = {
    typed: "${{ inputs.object }}",
    nulls: ["${{ inputs.absent.a.b }}", "${{ env.UNSET }}", "${{ steps.skipped.output.a }}"],
    literal: "$${{ inputs.text }}",
    once: "${{ inputs.text }}",
    step: "[${{ steps.padded.summary }}] ${{ steps.padded.status }}",
    run: "${{ run.id }} ${{ run.base }} ${{ run.branch }}",
    env: "${{ env.OUTER }} ${{ env.BOTH }}",
  };
  const inputs = { object: { default: { a: [1] } }, absent: { type: "object" }, text: { type: "string" } };
  const steps = [
    { id: "skipped", when: false, run: "true", output: { type: "object" } },
    { id: "padded", run: "cat; printf ' \\n a  b \\n\\n'; echo noise >&2" },
    { id: "word", dependsOn: "padded", run: "printf '[%s]' x${{ steps.padded.output }}y" },
    { id: "keys", forEach: [{ n: 1 }, { id: "named" }, "text", 7], run: "true" },
    { id: "bare", forEach: "only", run: "true" },
  ];
  const env = { OUTER: "crew", BOTH: "crew" };
  const repo = flow({ inputs, env: { BOTH: "workflow" }, outputs, steps });
  const { doc, steps: seen } = await repo.run(["-i", "text=${{ env.HOME }}"], { env });
  expect(doc.outputs).toEqual({
    typed: { a: [1] },
    nulls: [null, null, null],
    literal: "${{ inputs.text }}",
    once: "${{ env.HOME }}",
    step: "[a  b] done",
    run: `${doc.run} ${doc.base} crew/${doc.run}`,
    env: "crew workflow",
  });
  expect(seen.word.output).toBe("[xa  by]");
  expect(Object.keys(seen).filter((id) => id.includes("/"))).toEqual([
    ...["0", "named", "text", "7"].map((key) => `keys/${key}`),
    "bare/only",
  ]);
});

test("agent, env and cwd reach every kind of child, and an include's paths start at its own file", async () => {
  const tasks = [{ id: "t", role: "reader", prompt: "Do", writes: [], dependsOn: [] }];
  const plan = JSON.stringify({ results: [{ status: "done", summary: "Planned", output: { tasks } }] });
  const other = shell(`if [ "$CREW_STEP" = plan ]; then echo '${plan}'; else echo "$X \${PWD##*/}"; fi`);
  const team = { agents: { own: shell("exit 1"), other }, roles: { reader: { agent: "own" } } };
  const set = { agent: "other", env: { X: "x" }, cwd: "sub" };
  const steps = [
    { id: "list", ...set, steps: [reader("t")] },
    { id: "uses", ...set, uses: "./parts/part.yaml" },
    reader("each", { ...set, forEach: ["t"] }),
    reader("plan", { ...set, plan: { roles: "reader" } }),
  ];
  const part = "x-task: &task { role: reader, promptFile: task.md, x-note: 1 }\nsteps: [{ id: t, <<: *task }]";
  const files = { "sub/keep": "", "parts/part.yaml": part, "parts/task.md": "Do" };
  const result = await flow({ ...IN_PLACE, team, steps }, { files }).run();
  expect(steps.map(({ id }) => result.steps[`${id}/t`].output)).toEqual(Array(4).fill("x sub"));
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

test("each item's artifacts reach dependents, through a skipped step and into an include", async () => {
  const steps = [
    { id: "build", forEach: ["a", "b"], run: "mkdir out; touch out/${{ item }}", artifacts: "out/${{ item }}" },
    { id: "lint", dependsOn: "build", when: false, run: "true" },
    { id: "ship", dependsOn: "lint", uses: { steps: [{ id: "list", run: "ls out" }] } },
  ];
  const result = await flow({ steps }, { files: { ".gitignore": "out\n" } }).run();
  expect(result.steps["ship/list"].output).toBe("a\nb");
});

test("an attempt that goes on after a question or a red gate keeps the artifacts made so far", async () => {
  const a = [
    { write: { a: "1", "out/asked": "1" }, ask: "More?" },
    { write: { "out/red": "1" } },
    { write: { b: "1" } },
  ];
  const steps = [writer("a", { artifacts: "out", gates: "b" }), { id: "use", dependsOn: "a", run: "ls out" }];
  const repo = flow({ gates: { b: "test -f b" }, steps }, { script: { a }, files: { ".gitignore": "out\n" } });
  const { doc } = await repo.run();
  expect((await repo.crew(["answer", doc.run, "a", "Yes"])).steps.use.output).toBe("asked\nred");
});

test("a step that waits for a person or queues to land holds no slot", async () => {
  const steps = [
    { id: "ask", ask: "Go on?", priority: 2 },
    writes("queued", { priority: 1 }),
    { id: "last", run: 'touch "$OUT/last"' },
  ];
  const repo = flow({ maxConcurrency: 1, gates: { slow: waitFor("last") }, landing: { gates: "slow" }, steps });
  expect((await repo.run()).statuses).toEqual({ ask: "waiting", queued: "done", last: "done" });
});

test("priority starts first, then the longest path, here with a bundled team", async () => {
  const look = (id, more) => reader(id, { role: "reviewer", ...more });
  const steps = [look("short"), look("long"), look("tail", { dependsOn: "long" }), look("urgent", { priority: 1 })];
  const repo = flow({ ...IN_PLACE, team: "default", maxConcurrency: 1, steps }, { script: { "*": "Fine" } });
  expect(calls(repo.journal(await repo.run()))).toEqual(["urgent", "long", "short", "tail"]);

  repo.write({ "flow.yaml": repo.read("flow.yaml").replace("dependsOn", "depends_on") });
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/flow.yaml:\d+.*"dependsOn"/s) });
});

test("lint refuses a loop that cannot be optional, and a step's output as code by any way in", async () => {
  const output = "${{ steps.a.output }}";
  const after = (id, more) => ({ id, dependsOn: "a", ...more });
  const inner = { steps: [{ id: "x", run: 'eval "$V"' }] };
  const steps = [
    { id: "a", run: "true" },
    writes("loop", { optional: true, loop: { until: true, max: 1 } }),
    after("direct", { run: `sh -c ${output}` }),
    after("env", { env: { V: output }, steps: [{ id: "x", run: 'W=$V; sh -c "$W"' }] }),
    after("include", { env: { V: output }, uses: inner }),
    after("gated", { run: "echo `echo ${{ run.id }}`", gates: "g" }),
    after("data", { env: { V: output }, run: `sh -c 'echo "$V"'; V=true; $V` }),
  ];
  const repo = flow({ gates: { g: { run: "$V", env: { V: output } } }, steps });
  const { code, doc } = await repo.crew(["lint", "flow.yaml"]);
  const errors = doc.diagnostics.filter(({ severity }) => severity === "error");
  expect([code, errors.map(({ rule }) => rule).sort()]).toEqual([
    2,
    ["optional-loop", ...Array(5).fill("unsafe-shell")],
  ]);
});

test("in place, overlapping steps take turns, agents share a process, and set-up is refused", async () => {
  const steps = [
    { id: "turn", forEach: [1, 2], run: "mkdir mutex; echo ${{ item }} >> log; rmdir mutex", writes: "log" },
    writer("agent", { dependsOn: "turn", forEach: [1, 2, 3], writes: "${{ item }}" }),
  ];
  const repo = flow(
    { ...IN_PLACE, coalesce: true, maxConcurrency: 2, steps },
    { script: { "*": { write: { "stray-{{name}}": "1" } } } },
  );
  const result = await repo.run();
  const order = repo.journal(result).flatMap(({ type }) => (/^attempt-/.test(type) ? type : []));
  expect([result.code, order[1], result.doc.processesSaved]).toEqual([0, "attempt-finished", 1]);
  expect([repo.read("log"), repo.read("stray-3"), repo.git("branch")]).toEqual(["1\n2\n", "1", "* main"]);

  repo.write({ "flow.yaml": { workspace: { isolation: "none", setup: "make" }, steps: [writes("a")] } });
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('"workspace.setup" cannot work') });
});

test("in place, --reuse notices files that changed or went between the runs", async () => {
  const steps = [{ id: "a", run: "cat src/* | tee copy" }];
  const repo = flow({ ...IN_PLACE, steps }, { files: { "src/a": "1", "src/b": "2" }, git: false });
  let last = await repo.run();
  const again = async () => {
    last = await repo.run(["--reuse", last.doc.run]);
    return last.steps.a.reused ? "reused" : last.steps.a.output;
  };
  repo.write({ saved: `${repo.read("flow.yaml")}# Edited\n` });
  renameSync(join(repo.dir, "saved"), join(repo.dir, "flow.yaml"));
  expect(await again()).toBe("reused");
  repo.write({ "src/a": "3" });
  expect([await again(), last.doc.notices]).toEqual(["32", [expect.stringContaining("src/a has changed")]]);
  rmSync(join(repo.dir, "src/b"));
  expect(await again()).toBe("3");
  expect(repo.read(`.crew/runs/${last.doc.run}/run.json`)).toContain(last.doc.run);
});

// These take minutes by a real clock.
test("backoff starts at a second, doubles up to a minute and varies by 30%; a red gate does not wait", () => {
  const waits = (step, random, behaviour) =>
    simulate(
      { gates: { g: "false" }, steps: [{ id: "a", run: "true", retry: { attempts: 9 }, ...step }] },
      { random, ...behaviour },
    ).events.flatMap(({ type, notBefore, at }) => (type === "retry-scheduled" ? Math.max(0, notBefore - at + 1) : []));
  const crashing = { attempt: () => ({ kind: "crash" }) };
  expect(waits({}, 0.5, crashing)).toEqual([1, 2, 4, 8, 16, 32, 60, 60].map((seconds) => seconds * 1000));
  expect([0, 1].map((random) => waits({}, random, crashing)[0])).toEqual([700, 1300]);
  expect(waits({ gates: "g" }, 0.5, { gate: () => false })[0]).toBe(0);
});

test("agents and gates have 30 minutes, and agents 10 without output", () => {
  const limits = [];
  const note = (_, { timeout, action }) =>
    limits.push([timeout, action.idleTimeout].map((ms) => ms / 60_000 || "none"));
  simulate(
    { team: { roles: { reader: {} } }, gates: { g: "true" }, steps: [reader("a", { gates: "g" })] },
    { attempt: (...args) => void note(...args), gate: (...args) => note(...args) > 0 },
  );
  expect(limits).toEqual([
    [30, 10],
    [30, "none"],
  ]);
});
