import { expect, test } from "vitest";
import { flow, writer, writes } from "../../support/flow.ts";
import { rig, until } from "../../support/rig.ts";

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

test("retry hands its request to a live run, and --no-resume leaves a stopped one stopped", async () => {
  const r = rig();
  const steps = [
    { id: "hold", run: r.command },
    { id: "shaky", run: r.command },
    { id: "after", dependsOn: "shaky", run: "true" },
  ];
  const repo = flow({ workspace: { isolation: "none" }, steps });
  const run = repo.start(["run", "flow.yaml"]);
  (await r.started("shaky")).fail();
  await until(() => run.seen.stdout.includes("after blocked"));
  expect(await repo.crew(["retry"])).toMatchObject({ code: 0, doc: { status: "running", live: true } });
  (await r.started("shaky")).fail();
  (await r.started("hold")).succeed();
  expect((await run.done).code).toBe(1);

  const recorded = await repo.crew(["retry", "--no-resume"]);
  expect([recorded.code, recorded.doc.live, recorded.statuses.shaky, r.seen().length]).toEqual([
    0,
    false,
    "pending",
    3,
  ]);
});

test("a stopped run shows a step as cancelled at once, and an answer may start with a dash", async () => {
  const steps = [{ id: "q", ask: "Which?" }, writes("a", { dependsOn: "q" })];
  const repo = flow({ steps });
  const { doc } = await repo.run();
  expect((await repo.crew(["cancel", doc.run, "a"])).statuses).toEqual({ q: "waiting", a: "cancelled" });
  expect((await repo.crew(["answer", doc.run, "q", "- a list"])).stderr).toContain("-- before the text");
  const { code, json } = await repo.start(["answer", "--json", "--", doc.run, "q", "- a list"]).done;
  expect([code, json.steps.map(({ status, output }) => output ?? status)]).toEqual([1, ["- a list", "cancelled"]]);
});
