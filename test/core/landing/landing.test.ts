import { expect, test } from "vitest";
import { flow, waitFor, writer, writes } from "../../support/flow.ts";

const landing = (suite, more = {}) => ({ gates: { suite }, landing: { gates: "suite", ...more } });

test("of two steps that fail only together exactly one lands, and without a queue the closeout catches them", async () => {
  const suite = "! test -f a -a -f b";
  const meet = (id, other) => writes(id, { run: `touch ${id} "$OUT/${id}"; ${waitFor(other)}`, gates: "suite" });
  const steps = [meet("a", "b"), meet("b", "a")];
  const repo = flow({ ...landing(suite), steps });
  const queued = await repo.run();
  expect([queued.code, Object.values(queued.statuses).sort(), repo.tree(queued).length]).toEqual([
    1,
    ["deadlettered", "done"],
    1,
  ]);
  const unqueued = await flow({ gates: { suite }, steps }).run();
  expect([unqueued.code, unqueued.doc.status, unqueued.doc.goal.verdict]).toEqual([4, "unmet", "not-achieved"]);
});

test("the culprit gets a fix attempt with the log, on its own work", async () => {
  const script = { a: [{ write: { a: "1", bad: "1" } }, { delete: "bad" }] };
  const repo = flow(
    {
      ...landing("! test -f bad || { echo 'error: bad is there'; exit 1; }"),
      retry: { attempts: 1 },
      steps: [writer("a")],
    },
    { script },
  );
  const result = await repo.run();
  expect([result.code, repo.tree(result)]).toEqual([0, ["a"]]);
  expect(repo.prompts(result, "a")[1]).toContain("bad is there");
});

test("a flake evicts nobody and is reported", async () => {
  const result = await flow({ ...landing('test -e "$OUT/seen" || ! touch "$OUT/seen"'), steps: [writes("a")] }).run();
  expect([result.code, result.doc.flaky]).toEqual([0, ["suite"]]);
});

test("a gate that cannot start blocks its step, and a retry lands it without the agent", async () => {
  const repo = flow(
    { ...landing("checker"), steps: [writer("a"), writes("b", { dependsOn: "a" })] },
    { script: { a: { write: { a: "1" }, run: 'echo a >> "$OUT/calls"' } } },
  );
  const blocked = await repo.run();
  expect([blocked.code, blocked.statuses, blocked.doc.head]).toEqual([
    1,
    { a: "blocked", b: "blocked" },
    blocked.doc.base,
  ]);
  repo.write({ "../bin/checker": "#!/bin/sh\n" });
  const result = await repo.crew(["retry"]);
  expect([result.code, repo.tree(result), repo.lines("calls")]).toEqual([0, ["a", "b"], ["a"]]);
});
