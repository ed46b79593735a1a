import { expect, test } from "vitest";
import { flow, reader, writer, writes } from "../../support/flow.ts";

test("a gate runs once on a tree, whether a step, the queue or the closeout asks, and again when it renders anew", async () => {
  const gates = { suite: 'echo suite >> "$OUT/ran"', each: 'echo ${{ item }} >> "$OUT/ran"' };
  const steps = [
    writes("a", { gates: "suite" }),
    { id: "same", dependsOn: "a", forEach: [1, 2], run: "true", gates: ["suite", "each"] },
  ];
  // Gates that ran side by side would be repeated in a clean run.
  const repo = flow({ gates, landing: { gates: "suite" }, steps, maxConcurrency: 1 });
  expect((await repo.run()).doc.goal.verdict).toBe("achieved");
  expect(repo.lines("ran").sort()).toEqual(["1", "2", "suite"]);
});

test("a failure outranks a gate that could not start, and retry judges anew only what did not pass", async () => {
  const gates = {
    green: 'echo green >> "$OUT/ran"',
    red: 'test -e "$OUT/tool"',
    unstartable: '"$OUT/tool"',
  };
  const repo = flow({ gates, closeout: { gates: ["green", "unstartable", "red"] }, steps: [writes("a")] });
  const verdict = ({ code, doc }) => [code, doc.status, doc.goal.verdict];
  expect(verdict(await repo.run())).toEqual([4, "unmet", "not-achieved"]);
  repo.write({ "../home/tool": "not executable" });
  const unsure = await repo.crew(["retry"]);
  expect([...verdict(unsure), unsure.doc.goal.reasons[0]]).toEqual([
    4,
    "unmet",
    "unverified",
    expect.stringContaining("126"),
  ]);
  repo.write({ "../home/tool": "#!/bin/sh\n" });
  expect(verdict(await repo.crew(["retry"]))).toEqual([0, "succeeded", "achieved"]);
  expect(repo.lines("ran")).toEqual(["green"]);
});

test("an agent gate judges the same tree again for another base, and nothing that it writes lands", async () => {
  const review = { write: { scribble: "1" }, output: { pass: true, findings: "Fine" } };
  const repo = flow(
    {
      gates: { review: { role: "writer", prompt: "Judge" } },
      closeout: { gates: "review" },
      steps: [writes("a"), writes("b", { dependsOn: "a", gates: "review" }), reader("c", { dependsOn: "b" })],
    },
    { script: { review, c: "Seen" } },
  );
  const result = await repo.run();
  const diffs = repo.prompts(result, "review").map((prompt) => prompt.match(/^\+\w+$/gm));
  expect([result.code, repo.tree(result), diffs]).toEqual([0, ["a", "b"], [["+b"], ["+a", "+b"]]]);
});

test("what set-up printed is left out of a red gate's excerpt and a command's failure", async () => {
  const repo = flow(
    {
      workspace: { setup: "echo error: noise from $((6 * 7)) packages" },
      gates: { check: "grep -q 2 package.json || { echo the telling line; exit 1; }" },
      steps: [
        writer("a", { writes: "package.json", gates: "check" }),
        { id: "b", dependsOn: "a", run: "echo it broke; exit 1" },
      ],
    },
    { script: { a: { write: { "package.json": '{ "version": "{{turn}}" }' } } }, files: { "package.json": "{}" } },
  );
  const result = await repo.run();
  expect(repo.prompts(result, "a")[1]).toMatch(/^the telling line$/m);
  expect(repo.prompts(result, "a")[1]).not.toContain("42 packages");
  expect(result.steps.b.failure.detail).toBe("it broke\n");
  expect((await repo.start(["logs", "check"]).done).stdout).toMatch(/42 packages\nthe telling line/);
});

test("a run that breaks a gate named only as a baseline is not green", async () => {
  const repo = flow({
    gates: { clean: { run: "test ! -e mess", baseline: true } },
    steps: [{ id: "mess", run: "touch mess", writes: "mess" }],
  });
  const { code, doc } = await repo.run();
  expect([code, doc.goal.verdict]).toEqual([4, "not-achieved"]);
});
