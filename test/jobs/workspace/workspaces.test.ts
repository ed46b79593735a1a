import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { flow, reader, waitFor, writer, writes } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

test("a join sees both parents' files, overlapping writers keep their edits, and each step is one commit", async () => {
  const append = (id, glob) => ({ id, run: `echo ${id} >> src/log`, writes: glob });
  const repo = flow(
    {
      steps: [
        writes("a"),
        writes("b", { message: "Add b" }),
        { id: "join", dependsOn: ["a", "b"], run: "cat a b" },
        append("x", "src/**"),
        append("y", "**/log"),
      ],
    },
    { files: { "src/log": "" } },
  );
  const result = await repo.run();
  expect(result.code).toBe(0);
  expect(result.doc.goal.verdict).toBe("unchecked");
  expect(result.steps.join.output).toBe("a\nb");
  expect(repo.show(result, "src/log").split("\n").sort()).toEqual(["x", "y"]);
  expect(repo.git("log", "--format=%s", `${result.doc.base}..${result.doc.branch}`).split("\n").sort()).toEqual([
    "Add b",
    "a",
    "x",
    "y",
  ]);
  expect(repo.git("rev-parse", result.doc.branch)).toBe(result.doc.head);
});

test("the user's files, index, stash, config and branches are untouched, whatever a step does with git", async () => {
  const mischief =
    "echo new > a; git stash -u; git stash pop; git config user.name Agent; git checkout -b mine; git add a; git -c user.email=a@b.c commit -m mine";
  const repo = flow(
    { steps: [{ id: "a", run: mischief, writes: "a" }] },
    { files: { staged: "1", edited: "1", stashed: "1" } },
  );
  repo.write({ stashed: "2" });
  repo.git("stash");
  repo.write({ staged: "2", edited: "2", untracked: "2" });
  repo.git("add", "staged");
  const state = () => [
    readFileSync(`${repo.dir}/.git/index`),
    ...[".git/config", ".git/HEAD", "staged", "edited", "untracked"].map(repo.read),
    repo.git("stash", "list"),
  ];
  const before = state();

  const refused = await repo.run();
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(/--include-dirty.*--base HEAD/);
  const clean = await repo.run(["--base", "HEAD"]);
  expect(clean.stderr).toContain("untracked");
  expect([repo.show(clean, "a"), repo.show(clean, "edited")]).toEqual(["new", "1"]);
  const dirty = await repo.run(["--include-dirty"]);
  expect(["staged", "edited", "untracked"].map((path) => repo.show(dirty, path))).toEqual(["2", "2", "2"]);
  expect(dirty.doc.checkoutChanged).toEqual([]);
  expect(state()).toEqual(before);
  expect(repo.git("branch", "--format=%(refname:short)").split("\n")).toEqual([
    clean.doc.branch,
    dirty.doc.branch,
    "main",
  ]);
});

test("a step that reaches into the user's checkout is noticed", async () => {
  const repo = flow({ steps: [{ id: "a", run: 'echo x > "$CREW_WORKFLOW_DIR/stray"' }] });
  expect((await repo.run()).doc.checkoutChanged).toEqual(["stray"]);
});

test("an idle writer is deadlettered and stops only its descendants, unless it may be empty", async () => {
  const steps = [
    writer("idle", { writes: "x" }),
    reader("after", { dependsOn: "idle" }),
    writer("excused", { writes: "y", allowEmpty: true }),
    writes("other"),
  ];
  const result = await flow({ steps }, { script: { "*": "All done." } }).run();
  expect(result.code).toBe(1);
  expect(result.statuses).toEqual({ idle: "deadlettered", after: "blocked", excused: "done", other: "done" });
  expect(result.steps.idle).toMatchObject({ attempts: 3, error: expect.stringContaining("changed no file") });
  expect(result.doc.goal.verdict).toBe("not-achieved");
});

test("an edit outside the scope is refused, kept under its ref, and absent from the next attempt", async () => {
  const script = {
    stray: { write: { "src/ok": "1", "secret plan": "1" } },
    second: [{ write: { "lib/first": "1", outside: "1" } }, { write: { "lib/second": "1" } }],
    look: { write: { note: "1" } },
    guarded: { write: { "ci/job": "1" } },
  };
  const once = { retry: { attempts: 1 } };
  const steps = [
    writer("stray", { writes: "src", ...once }),
    writer("second", { writes: "lib" }),
    reader("look", once),
    writer("guarded", once),
  ];
  const repo = flow({ protect: "ci", steps }, { script });
  const result = await repo.run();
  expect(result.statuses).toEqual({
    stray: "deadlettered",
    second: "done",
    look: "deadlettered",
    guarded: "deadlettered",
  });
  expect(result.steps.stray.error).toContain("secret plan");
  expect(result.steps.guarded.error).toMatch(/ci\/job.*protects/);
  expect(repo.tree(result.steps.stray.ref)).toEqual(expect.arrayContaining(["secret plan", "src/ok"]));
  expect(repo.tree(result)).toEqual(["lib/second"]);
});

test("a check cannot be weakened unless the workflow names the file", async () => {
  const files = { "check.sh": "#!/bin/sh\nexit 0\n", "test/a.test.js": "1", "test/b.test.js": "1" };
  const script = {
    script: { write: { "check.sh": "" } },
    definition: { append: { "flow.yaml": "# hello" } },
    deletes: { delete: "test/a.test.js" },
    named: { delete: "test/b.test.js", append: { "check.sh": "# allowed" } },
  };
  const steps = [
    writer("script"),
    writer("definition"),
    writer("deletes"),
    writer("named", { writes: ["check.sh", "test/b.test.js"], gates: "check" }),
  ];
  const result = await flow({ retry: { attempts: 1 }, gates: { check: "./check.sh" }, steps }, { files, script }).run();
  expect(result.statuses).toEqual({
    script: "deadlettered",
    definition: "deadlettered",
    deletes: "deadlettered",
    named: "done",
  });
  expect(result.steps.deletes.error).toContain("test/a.test.js");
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
  // The closeout's tree is the one that the step's gate passed.
  expect(repo.journal(result).filter(({ type }) => type === "gate-started")).toHaveLength(2);
});

test("gates see only what will land, and artifacts reach the steps that depend on them", async () => {
  const steps = [
    { id: "cheat", run: "mkdir -p out; touch out/ok cheat", writes: "cheat", gates: "ok", optional: true },
    { id: "build", run: "mkdir -p out; echo built > out/app; touch out/junk", artifacts: "out/app" },
    { id: "use", dependsOn: "build", run: "cat out/app; ls out" },
    { id: "later", dependsOn: "use", run: "cat out/app" },
    { id: "unrelated", dependsOn: "cheat", run: "test ! -e out/app" },
  ];
  const repo = flow({ gates: { ok: "test -f out/ok" }, steps }, { files: { ".gitignore": "out\n" } });
  const result = await repo.run();
  expect(result.statuses).toEqual({
    cheat: "deadlettered",
    build: "done",
    use: "done",
    later: "done",
    unrelated: "done",
  });
  expect(result.steps.use.output).toBe("built\napp");
  expect([result.code, repo.tree(result)]).toEqual([0, [".gitignore"]]);
});

test("set-up runs once for a warm checkout, and neither its files nor copied ones land", async () => {
  const workspace = { setup: 'echo ran >> "$OUT/setup"; echo x > made-by-setup', copy: ".env" };
  const repo = flow(
    { workspace, steps: [{ id: "a", run: "cat .env made-by-setup > a", writes: "**" }] },
    { files: { ".gitignore": ".env\n" } },
  );
  repo.write({ ".env": "A=1\n" });
  await repo.run();
  const result = await repo.run();
  expect(repo.show(result, "a")).toBe("A=1\nx");
  expect(repo.tree(result)).toEqual([".gitignore", "a"]);
  expect(repo.lines("setup")).toEqual(["ran"]);
});

test("a red baseline stops the run before any agent, unless it is allowed", async () => {
  const gates = { suite: { run: "test -f b", baseline: true } };
  const steps = [writer("a", { writes: "a", gates: "suite" }), writer("b", { writes: "b", dependsOn: "a" })];
  const repo = flow({ gates, steps }, { script: { "*": { write: { "{{id}}": "1" } } } });
  const stopped = await repo.run();
  expect([stopped.code, stopped.steps.a.attempts, stopped.steps.a.status]).toEqual([1, 0, "blocked"]);
  expect(stopped.doc.failure.message).toContain("the base is red");
  const allowed = await repo.run(["--allow-red-base"]);
  expect([allowed.code, allowed.doc.goal.verdict]).toEqual([0, "achieved"]);
});

test("a step starts when its own dependencies allow, not when a wave ends", async () => {
  const steps = [
    { id: "slow", run: waitFor("second") },
    writes("first"),
    { id: "second", dependsOn: "first", run: 'touch "$OUT/second"' },
  ];
  expect((await flow({ steps }).run()).code).toBe(0);
});

test("isolation: none runs in the folder itself, with no git", async () => {
  const workflow = {
    workspace: { isolation: "none" },
    gates: { both: "test -f a -a -f b" },
    steps: [writes("a"), writes("b", { dependsOn: "a", gates: "both" })],
  };
  const repo = flow(workflow, { git: false });
  const result = await repo.run();
  expect([result.code, result.doc.branch, result.doc.goal.verdict]).toEqual([0, null, "achieved"]);
  expect(repo.read("b")).toBe("b\n");
  expect((await repo.crew(["status"])).doc.run).toBe(result.doc.run);
});

test("with no repository, no commit or no agent, the message says what to do", async () => {
  const outside = flow({ steps: [writes("a")] }, { git: false });
  expect(await outside.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("git init") });
  outside.git("init");
  expect(await outside.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("no commit yet") });
  const agentless = await project().crew(["run", "implement", "-i", "goal=x"]);
  expect(agentless).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no agent CLI is installed.*crew doctor/s),
  });
});

test("secrets reach commands, not gates or agents, and are stored nowhere", async () => {
  const token = "tok-3f9a7c1e5b";
  const steps = [
    { id: "print", run: 'printf %s "${DEPLOY_TOKEN%5b}"; sleep 0.05; echo 5b; echo "$PLAIN" >&2', gates: "blind" },
    { id: "passed", run: `test \${{ inputs.key }} = "$DEPLOY_TOKEN"`, approval: true },
    reader("agent"),
  ];
  const script = { agent: { run: 'test -z "$DEPLOY_TOKEN$PLAIN"', text: `I saw ${token}` } };
  const repo = flow(
    { secrets: "PLAIN", inputs: { key: { type: "string" } }, gates: { blind: 'test -z "$DEPLOY_TOKEN$PLAIN"' }, steps },
    { script },
  );
  const env = { DEPLOY_TOKEN: token, PLAIN: "plain-value" };
  expect((await repo.run(["-i", `key=${token}`], { env })).code).toBe(3);
  const result = await repo.crew(["approve-plan"], { env });
  expect([result.code, result.steps.print.output]).toEqual([0, "***"]);
  const found = spawnSync("grep", ["-rlE", `${token}|plain-value`, `${repo.dir}/.git`, repo.env.CREW_HOME], {
    encoding: "utf8",
  });
  expect([found.status, found.stdout]).toEqual([1, ""]);
  expect(JSON.stringify(result)).not.toContain(token);
});
