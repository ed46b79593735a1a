import { expect, test } from "vitest";
import { flow, reader, TEAM, waitFor, writer, writes } from "../../support/flow.ts";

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

test("an empty gate is refused before anything runs", async () => {
  const repo = flow({
    inputs: { test: { type: "string" } },
    gates: { suite: "sh -c ${{ inputs.test }}" },
    steps: [writes("a", { gates: "suite" })],
  });
  expect(await repo.run(["-i", "test= "])).toMatchObject({ code: 2, stderr: expect.stringContaining("empty") });
});
