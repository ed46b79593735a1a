import { expect, test } from "vitest";
import { waitForLanding } from "../../support/calls.ts";
import { flow, waitFor, writer } from "../../support/flow.ts";

test("a conflict without markers never passes for resolved when the step's work is gone", async () => {
  const landed = waitForLanding("first");
  const script = {
    first: { append: { image: "first" }, run: waitFor("later") },
    later: [
      { append: { image: "later" }, run: `touch "$OUT/later"; ${landed}` },
      "Resolved",
      { append: { image: "later" } },
    ],
  };
  const repo = flow(
    { overlap: "merge", steps: [writer("first"), writer("later")] },
    { script, files: { image: "\0" } },
  );
  const result = await repo.run();
  expect([result.code, repo.show(result, "image")]).toEqual([0, "\0firstlater"]);
  expect(repo.prompts(result, "later")[1]).toContain("make your change again");
});

test("under overlap: merge a conflict goes back to the agent, markers never land, and a command reruns", async () => {
  const afterFirst = `until git --git-dir="$CREW_WORKFLOW_DIR/.git" grep -q first "crew/$CREW_RUN" -- notes; do sleep 0.02; done`;
  const steps = [
    {
      id: "first",
      run: `${waitFor("agent")}; ${waitFor("command")}; echo first >> notes; echo first >> list`,
      writes: ["notes", "list"],
    },
    writer("agent", { writes: "notes" }),
    { id: "command", run: `touch "$OUT/command"; ${afterFirst}; echo command >> list`, writes: "list" },
  ];
  const script = {
    agent: [
      { append: { notes: "agent\n" }, run: `touch "$OUT/agent"; ${afterFirst}` },
      { run: 'cp notes "$OUT/seen"' },
      { run: "grep -v '^[<=>]' notes > kept; mv kept notes" },
    ],
  };
  const repo = flow({ overlap: "merge", steps }, { script, files: { notes: "", list: "" } });
  const result = await repo.run();
  expect([result.code, repo.show(result, "notes"), repo.show(result, "list")]).toEqual([
    0,
    "first\nagent",
    "first\ncommand",
  ]);
  expect(repo.lines("seen").join("\n")).toMatch(/^<{7}.*first.*agent.*>{7}/s);
  expect(repo.prompts(result, "agent")[2]).toContain("markers are left");
});

test("a change lost in a conflict without markers must be made again, whatever else the step changes", async () => {
  const script = {
    first: { append: { image: "first" }, run: waitFor("later") },
    later: [
      { append: { image: "later", notes: "later" }, run: `touch "$OUT/later"; ${waitForLanding("first")}` },
      { append: { notes: " and more" } },
      { append: { image: "later" } },
    ],
  };
  const repo = flow(
    { overlap: "merge", steps: [writer("first"), writer("later")] },
    { script, files: { image: "\0" } },
  );
  const result = await repo.run();
  expect([result.code, repo.show(result, "image"), repo.show(result, "notes")]).toEqual([0, "\0firstlater", "later"]);
  expect(repo.prompts(result, "later")[2]).toContain("its change to image was lost");
});
