import { expect, test } from "vitest";
import { calls, IN_PLACE, peak, waitForLanding } from "../../support/calls.ts";
import { flow, reader, waitFor, writer } from "../../support/flow.ts";

const idle = (id, writes, more) => ({ id, run: "true", writes, ...more });

test("steps run together unless a path that they could share is serialized, and the strictest policy wins", async () => {
  const pairs = {
    apart: ["src/a/**", "src/b/**"],
    unborn: ["new/*.ts", "new/a.*"],
    merged: ["log/a", "log/a*"],
    both: ["log/strict", "log/strict"],
    beyond: [
      ["log/b", "other"],
      ["log/b", "other"],
    ],
  };
  const steps = Object.entries(pairs).map(([id, [a, b]], index, all) => ({
    id,
    dependsOn: all[index - 1]?.[0],
    steps: [idle("a", a), idle("b", b)],
  }));
  const rules = [
    { paths: "log/strict", policy: "serialize" },
    { paths: "log", policy: "merge" },
  ];
  const repo = flow({ overlap: { rules }, steps });
  const journal = repo.journal(await repo.run());
  expect(Object.keys(pairs).filter((id) => peak(journal, id) === 2)).toEqual(["apart", "merged"]);
});

test("overlap: error refuses steps that nothing orders, among children too", async () => {
  const steps = [
    idle("a", "src/a/**"),
    idle("b", "src/b/**"),
    idle("ordered", "src/a/x", { dependsOn: "a" }),
    { id: "nested", steps: [idle("c", "src/b/c")] },
    idle("each", "same", { forEach: [1, 2] }),
  ];
  const { code, stderr } = await flow({ overlap: "error", steps }).run();
  expect([code, stderr.match(/(?<=overlap at )"[^"]+"/g)]).toEqual([2, ['"src/b/c"', '"same"']]);
});

test("a step that waits or has failed frees its paths and locks, and its work is merged and gated on the tip", async () => {
  const edit = (change) => ({ run: `sed '${change}' notes > new; mv new notes` });
  const script = {
    asks: [{ ...edit("s/1/asks/"), ask: "Sure?" }, "Yes"],
    fails: [edit("s/3/fails/"), "Nothing to mend"],
    last: edit("s/5/last/"),
  };
  const gates = { seen: 'echo "$CREW_STEP" $(cat notes) >> "$OUT/seen"; ! grep -q fails notes || grep -q last notes' };
  const steps = Object.keys(script).map((id) => writer(id, { writes: "notes", locks: "db", gates: "seen" }));
  const repo = flow({ retry: { attempts: 1 }, gates, steps }, { script, files: { notes: "1\n2\n3\n4\n5\n" } });
  const { doc, statuses } = await repo.run();
  expect(statuses).toEqual({ asks: "waiting", fails: "deadlettered", last: "done" });
  await repo.crew(["answer", doc.run, "asks", "Yes"]);
  expect((await repo.crew(["retry"])).code).toBe(0);
  expect(repo.lines("seen").slice(2)).toEqual(["asks asks 2 3 4 last", "fails asks 2 fails 4 last"]);
});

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

test("only steps that are alike share a process, and one that fails there runs again alone", async () => {
  const own = (id, more) => writer(id, { writes: id, ...more });
  const steps = [
    own("a"),
    own("fails"),
    own("overlaps", { writes: ["a", "overlaps"] }),
    reader("role"),
    own("agent", { agent: "codex" }),
    own("cwd", { cwd: "sub" }),
    own("env", { env: { A: "1" } }),
    own("locks", { locks: "db" }),
    own("artifacts", { artifacts: "out" }),
    { id: "parent", coalesce: false, steps: [own("child")] },
    own("b", { message: "Add b" }),
  ];
  const write = { write: { "{{name}}": "1" } };
  const repo = flow(
    { maxConcurrency: 1, overlap: "merge", coalesce: { maxTasks: 20 }, steps },
    { script: { role: "Fine", fails: [{ ...write, fail: "No" }, write], "*": write }, files: { "sub/keep": "" } },
  );
  const result = await repo.run();
  expect(calls(repo.journal(result)).filter((each) => /,|fails/.test(each))).toEqual(["a,fails,b", "fails"]);
  expect([result.code, result.steps.a.attempts, result.steps.fails.attempts]).toEqual([0, 1, 2]);
  expect(repo.git("show", "--format=%s", "--name-only", result.steps.b.commit)).toBe("Add b\n\nb");
});

test("a group has at most 5 steps and 100,000 bytes, and none forms while slots are free", async () => {
  const wordy = (id) => reader(id, { dependsOn: "many", prompt: "x".repeat(45_000) });
  const steps = [
    reader("few", { forEach: [1, 2] }),
    reader("many", { dependsOn: "few", maxConcurrency: 1, forEach: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] }),
    ...["a", "b", "c", "d", "e", "f"].map(wordy),
  ];
  const repo = flow({ ...IN_PLACE, maxConcurrency: 2, coalesce: true, steps }, { script: { "*": "Fine" } });
  const sizes = calls(repo.journal(await repo.run())).map((each) => each.split(",").length);
  expect(sizes.slice(0, 6)).toEqual([1, 1, 5, 5, 2, 2]);
});
