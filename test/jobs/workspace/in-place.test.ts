import { expect, test } from "vitest";
import { IN_PLACE } from "../../support/calls.ts";
import { flow, waitFor, writer, writes } from "../../support/flow.ts";

test("without git, a gate that passed before a person had the folder is run again", async () => {
  const steps = [writes("a", { gates: "there" }), { id: "wait", dependsOn: "a", ask: "Go on?" }];
  const repo = flow({ ...IN_PLACE, gates: { there: "grep -q a a" }, steps }, { git: false });
  const { doc } = await repo.run();
  repo.write({ a: "gone" });
  expect((await repo.crew(["answer", doc.run, "wait", "yes"])).doc.status).toBe("unmet");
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

test("steps under the policy merge run together in place too", async () => {
  const meets = (id, other) => ({ id, run: `touch "$OUT/${id}"; ${waitFor(other)}`, writes: "notes" });
  const repo = flow({ workspace: { isolation: "none" }, overlap: "merge", steps: [meets("a", "b"), meets("b", "a")] });
  const { code, stderr } = await repo.run();
  expect([code, stderr]).toEqual([0, expect.stringContaining("edit the same files at once")]);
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
