import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";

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
