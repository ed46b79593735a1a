import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";

test("run and status print the same document, and whatever reports prints one document and no more", async () => {
  const repo = flow(
    { hooks: { beforeRun: "echo noise" }, outputs: { said: "${{ steps.a.output }}" }, steps: [writer("a")] },
    { script: { a: { write: { a: "1" }, summary: "Made it", usage: { inputTokens: 1, outputTokens: 2, usd: 3 } } } },
  );
  const { code, doc, stderr } = await repo.run();
  expect([code, repo.show(doc.steps[0].ref, "a")]).toEqual([0, "1"]);
  expect(doc).toMatchObject({
    status: "succeeded",
    branch: `crew/${doc.run}`,
    base: repo.git("rev-parse", "main"),
    head: repo.git("rev-parse", doc.branch),
    goal: { verdict: "unchecked" },
    approval: { status: "none" },
    steps: [{ id: "a", status: "done", attempts: 1, output: "Made it", error: null }],
    usage: { inputTokens: 1, outputTokens: 2, usd: 3 },
    outputs: { said: "Made it" },
    scripted: true,
  });
  expect(stderr).toMatch(/a done.*scripted/is);

  const [status, rendered, report, exported] = await Promise.all(
    [["status"], ["render", "flow.yaml"], ["report", "--output", "../r.json"], ["export", "--output", "../run"]].map(
      (args) => repo.crew(args),
    ),
  );
  expect([status.doc, rendered.doc.name, exported.doc.run]).toEqual([doc, "test", doc.run]);
  expect(report.doc).toEqual(JSON.parse(repo.read("../r.json")));
});
