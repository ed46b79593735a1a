import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";

test("workspaces that are deleted between attempts are rebuilt with the step's work", async () => {
  const repo = flow(
    { steps: [writer("a")] },
    { script: { a: [{ write: { half: "1" }, ask: "More?" }, { run: "cp half whole" }] } },
  );
  const { doc } = await repo.run();
  rmSync(repo.env.CREW_HOME, { recursive: true });
  const result = await repo.crew(["answer", doc.run, "a", "Yes"]);
  expect([result.code, repo.tree(result)]).toEqual([0, ["half", "whole"]]);
});
