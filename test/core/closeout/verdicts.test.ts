import { expect, test } from "vitest";
import { flow, reader, writer, writes } from "../../support/flow.ts";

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

test.each([
  ["achieved", 0, "test -f a"],
  ["not-achieved", 4, "test -f b"],
  ["unverified", 4, "true"],
  ["unverified", 4, "no-such-program"],
])("an acceptance gate gives %s (%i) for %s", async (verdict, code, run) => {
  const result = await flow({ gates: { wanted: run }, closeout: { acceptance: "wanted" }, steps: [writes("a")] }).run();
  expect([result.code, result.doc.goal.verdict]).toEqual([code, verdict]);
});

test("a judge can veto but not overrule, and one that rambles leaves the goal unverified", async () => {
  const judged = (suite, judge) =>
    flow(
      {
        gates: { suite, judge: { role: "reader", prompt: "Judge" } },
        closeout: { gates: ["judge", "suite"] },
        steps: [writes("a")],
      },
      { script: { judge } },
    ).run();
  const verdict = (pass) => ({ output: { pass, findings: "Because" } });
  const results = await Promise.all([
    judged("true", verdict(false)),
    judged("false", verdict(true)),
    judged("true", "It all looks good to me."),
  ]);
  expect(results.map(({ code, doc }) => [code, doc.goal.verdict])).toEqual([
    [4, "not-achieved"],
    [4, "not-achieved"],
    [4, "unverified"],
  ]);
});

test("work that a later step undid, an unchanged glob and an ineffective step are not achievements", async () => {
  const script = { add: { write: { a: "1" } }, undo: { delete: "a" }, quiet: { text: "" } };
  const undoing = [writer("add"), writer("undo", { dependsOn: "add" })];
  const reasons = async (workflow) => {
    const { code, doc } = await flow(workflow, { script }).run();
    expect([code, doc.goal.verdict]).toEqual([4, "not-achieved"]);
    return doc.goal.reasons.join("\n");
  };
  expect(await reasons({ steps: undoing })).toContain("as they began");
  expect(await reasons({ closeout: { changed: ["b", "docs"] }, steps: [writes("b")] })).toBe(
    "nothing that matches docs was changed",
  );
  expect(
    await reasons({ closeout: { effectiveness: "fail" }, steps: [...undoing, writes("b"), reader("quiet")] }),
  ).toMatch(/"add".*undid.*"quiet".*empty/s);
});

test("repair gets a failed closeout for a bounded number of rounds", async () => {
  const workflow = {
    gates: { suite: "cat needed" },
    closeout: { gates: "suite", repair: { role: "writer", rounds: 2 } },
    steps: [writes("a")],
  };
  const mended = flow(workflow, {
    script: { "repair-1": { write: { wrong: "1" } }, "repair-2": { write: { needed: "1" } } },
  });
  const result = await mended.run();
  expect([result.code, result.doc.goal.verdict]).toEqual([0, "achieved"]);
  expect(mended.prompts(result, "repair-1")[0]).toContain("No such file");
  const lazy = await flow(workflow, { script: { "repair-*": "Fixed it!" } }).run();
  expect([lazy.code, Object.keys(lazy.steps)]).toEqual([4, ["a", "repair-1", "repair-2"]]);
});
