import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IN_PLACE } from "../../support/calls.ts";
import { flow, reader, writes } from "../../support/flow.ts";

test("--reuse runs again what an edited program or prompt file may change, and what git has pruned", async () => {
  const agent = (word) => `#!/bin/sh\necho ${word}\n`;
  const team = { agents: { own: { provider: "command", command: ["./agent"] } }, roles: { r: { agent: "own" } } };
  const steps = [
    { id: "asked", role: "r", promptFile: "prompt.md" },
    { id: "unchanged", role: "r", prompt: "Look" },
    { id: "reads", run: "cat prompt.md" },
    { id: "plain", run: "echo plain" },
    writes("pruned"),
  ];
  const repo = flow({ team, steps }, { files: { agent: agent("old"), "prompt.md": "old" } });
  const { doc } = await repo.run();
  expect((await repo.crew(["export", "--output", "../run.crew"])).code).toBe(0);
  repo.commit({ "prompt.md": "new" });
  repo.write({ agent: agent("new") });
  const prune = `git for-each-ref --format='delete %(refname)' refs/crew refs/heads/crew | git update-ref --stdin
    git reflog expire --expire=now --all; git gc -q --prune=now`;
  execFileSync("sh", ["-c", prune], { cwd: repo.dir, env: repo.env });
  expect(await repo.crew(["merge"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no longer in this") });

  const again = await repo.run(["--reuse", doc.run]);
  expect([again.code, again.steps.unchanged.output, again.steps.reads.output]).toEqual([0, "new", "new"]);
  expect(again.doc.steps.filter(({ reused }) => reused).map(({ id }) => id)).toEqual(["plain"]);
  await repo.crew(["import", "../run.crew"]);
  expect(repo.show(doc.branch, "pruned")).toBe("pruned");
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

test("--reuse keeps nothing once a copied file or the set-up is another", { tags: "long" }, async () => {
  const steps = [{ id: "read", run: "cat local/* made || true" }];
  const workflow = (setup) => ({ name: "test", workspace: { copy: "local/*", setup }, steps });
  const repo = flow(workflow("echo one > made"), { files: { ".gitignore": "local\nmade" } });
  repo.write({ "local/a": "a" });
  let { doc } = await repo.run();
  const again = async () => {
    ({ doc } = await repo.run(["--reuse", doc.run]));
    return [doc.steps[0].output, doc.steps[0].reused ?? false, ...doc.notices.map((text) => text.split(": ")[1])];
  };
  repo.write({ "local/a": "a" });
  expect(await again()).toEqual(["aone", true]);
  repo.write({ "local/a": "A", "local/b": "b" });
  expect(await again()).toEqual(["Abone", false, "its copied files differ in local/a, local/b."]);
  rmSync(join(repo.dir, "local/b"));
  expect(await again()).toEqual(["Aone", false, "its copied files differ in local/b."]);
  repo.commit({ "flow.yaml": workflow("echo two > made") });
  expect(await again()).toEqual(["Atwo", false, "it had another workspace.setup."]);
});

test.each([
  ["a skipped step", { when: "false" }],
  ["an empty list", { forEach: "${{ fromJSON('[]') }}" }],
])("a change reaches a step through %s", async (_, idle) => {
  const repo = flow({
    inputs: { version: { default: "1" } },
    steps: [
      { id: "bump", run: "echo ${{ inputs.version }} > version", writes: "version" },
      { id: "between", dependsOn: "bump", run: "true", ...idle },
      { id: "notes", dependsOn: "between", run: "cp version notes; echo ran >> $OUT/ran", writes: "notes" },
    ],
  });
  const { run } = (await repo.run()).doc;
  expect([(await repo.run(["--reuse", run])).code, repo.lines("ran")]).toEqual([0, ["ran"]]);
  expect(repo.show(await repo.run(["--reuse", run, "-i", "version=2"]), "notes")).toBe("2");
});
