import { expect, test } from "vitest";
import { flow, TEAM, writes } from "../../support/flow.ts";

const landing = (suite, more = {}) => ({ gates: { suite }, landing: { gates: "suite", ...more } });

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

test("a followed branch is merged in between landings, and its conflict goes to the repair role", async () => {
  const steps = [writes("a"), { id: "wait", dependsOn: "a", ask: "Go on?" }, writes("b", { dependsOn: "wait" })];
  const script = { "follow-1": { write: { a: "both" } } };
  const repo = flow({ team: TEAM, ...landing("true"), workspace: { follow: "main" }, steps }, { script });
  const { doc } = await repo.run();
  const moved = repo.commit({ a: "theirs", "flow.yaml": `${repo.read("flow.yaml")}# edited\n`, other: "1" });
  const result = await repo.crew(["answer", doc.run, "wait", "yes"]);
  expect([result.code, repo.show(result, "a"), repo.tree(result)]).toEqual([0, "both", ["a", "b", "other"]]);
  expect(repo.git("merge-base", "main", result.doc.branch)).toBe(moved);
});
