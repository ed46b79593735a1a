import { expect, test } from "vitest";
import { flow, reader, writer, writes } from "../../support/flow.ts";

test("odd paths, links, modes and binary files land, and a rename counts on both sides", async () => {
  const odd = "cd odd; mv -- '-é x' 'new name'; ln -s 'new name' link; chmod +x mode; printf '\\0\\377' > bin; rm gone";
  const steps = [
    { id: "odd", run: odd, writes: "odd" },
    { id: "into", run: "mkdir in; mv outside in/", writes: "in" },
  ];
  const repo = flow({ steps }, { files: { "odd/-é x": "1", "odd/mode": "1", "odd/gone": "1", outside: "1" } });
  const result = await repo.run();
  expect(result.steps.into.failure.paths).toEqual(["outside"]);
  expect(
    repo.git("ls-tree", "--format=%(objectmode) %(objectsize) %(path)", `${result.doc.branch}:odd`).split("\n"),
  ).toEqual(["100644 2 bin", "120000 8 link", "100755 1 mode", "100644 1 new name"]);
});

test("a join sees both parents' files, overlapping writers keep their edits, and each step is one commit", async () => {
  const append = (id, glob) => ({ id, run: `echo ${id} >> src/log`, writes: glob });
  const repo = flow(
    {
      steps: [
        writes("a"),
        writes("b", { message: "Add b" }),
        { id: "join", dependsOn: ["a", "b"], run: "cat a b" },
        append("x", "src/**"),
        append("y", "**/log"),
      ],
    },
    { files: { "src/log": "" } },
  );
  const result = await repo.run();
  expect(result.code).toBe(0);
  expect(result.doc.goal.verdict).toBe("unchecked");
  expect(result.steps.join.output).toBe("a\nb");
  expect(repo.show(result, "src/log").split("\n").sort()).toEqual(["x", "y"]);
  expect(repo.git("log", "--format=%s", `${result.doc.base}..${result.doc.branch}`).split("\n").sort()).toEqual([
    "Add b",
    "a",
    "x",
    "y",
  ]);
  expect(repo.git("rev-parse", result.doc.branch)).toBe(result.doc.head);
});

test("an idle writer is deadlettered and stops only its descendants, unless it may be empty", async () => {
  const steps = [
    writer("idle", { writes: "x" }),
    reader("after", { dependsOn: "idle" }),
    writer("excused", { writes: "y", allowEmpty: true }),
    writes("other"),
  ];
  const result = await flow({ steps }, { script: { "*": "All done." } }).run();
  expect(result.code).toBe(1);
  expect(result.statuses).toEqual({ idle: "deadlettered", after: "blocked", excused: "done", other: "done" });
  expect(result.steps.idle).toMatchObject({ attempts: 3, error: expect.stringContaining("changed no file") });
  expect(result.doc.goal.verdict).toBe("not-achieved");
});

test("an edit outside the scope is refused, kept under its ref, and absent from the next attempt", async () => {
  const script = {
    stray: { write: { "src/ok": "1", "secret plan": "1" } },
    second: [{ write: { "lib/first": "1", outside: "1" } }, { write: { "lib/second": "1" } }],
    look: { write: { note: "1" } },
    guarded: { write: { "ci/job": "1" } },
  };
  const once = { retry: { attempts: 1 } };
  const steps = [
    writer("stray", { writes: "src", ...once }),
    writer("second", { writes: "lib" }),
    reader("look", once),
    writer("guarded", once),
  ];
  const repo = flow({ protect: "ci", steps }, { script });
  const result = await repo.run();
  expect(result.statuses).toEqual({
    stray: "deadlettered",
    second: "done",
    look: "deadlettered",
    guarded: "deadlettered",
  });
  expect(result.steps.stray.error).toContain("secret plan");
  expect(result.steps.guarded.error).toMatch(/ci\/job.*protects/);
  expect(repo.tree(result.steps.stray.ref)).toEqual(expect.arrayContaining(["secret plan", "src/ok"]));
  expect(repo.tree(result)).toEqual(["lib/second"]);
});
