import { expect, test } from "vitest";
import { peak } from "../../support/calls.ts";
import { flow, waitFor, writer } from "../../support/flow.ts";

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
  expect([...new Set(repo.lines("seen"))].slice(2)).toEqual(["asks asks 2 3 4 last", "fails asks 2 fails 4 last"]);
});

test("steps that commit at the same time, on a path that a rule lets them merge, all land", async () => {
  const commit = "git -c user.name=A -c user.email=a@b.c commit -qam mine";
  const meet = (id, other, edit) => ({
    id,
    writes: "notes",
    run: `touch "$OUT/${id}"; ${waitFor(other)}; sed '${edit}' notes > new; mv new notes; ${commit}`,
  });
  const repo = flow(
    {
      overlap: { rules: [{ paths: "notes", policy: "merge" }] },
      steps: [meet("a", "b", "s/1/a/"), meet("b", "a", "s/5/b/")],
    },
    { files: { notes: "1\n2\n3\n4\n5\n" } },
  );
  const result = await repo.run();
  expect([result.code, repo.show(result, "notes")]).toEqual([0, "a\n2\n3\n4\nb"]);
});
