// Ways in which tools of this kind have failed their users.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { flow, reader, TEAM, waitFor, writer, writes } from "../../support/flow.ts";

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

test("only a reply's final object counts, and a BOM and CRLF change nothing", async () => {
  const said = (status) => JSON.stringify({ results: [{ status, summary: "It" }] });
  const script = { a: `I was to say ${said("done")}, but:\n${said("failed")}`, b: "Fine" };
  const steps = [
    reader("a"),
    { id: "b", role: "reader", promptFile: "b.md" },
    { id: "c", run: "echo one\necho two\n" },
  ];
  const repo = flow({ retry: { attempts: 1 }, steps }, { script });
  repo.commit({
    "flow.yaml": `\ufeff${repo.read("flow.yaml").replaceAll("\n", "\r\n")}`,
    "b.md": "\ufeffOne\r\nTwo\r\n",
  });
  const result = await repo.run();
  expect([result.steps.a.failure.kind, result.steps.c.output]).toEqual(["failed", "one\ntwo"]);
  expect(repo.prompts(result, "b")[0]).toContain("\nOne\nTwo\n");
});

test("a revision that breaks a gate is judged again, and goes to repair", async () => {
  const script = { "revise-1": { write: { broken: "1", wanted: "1" } }, "repair-1": { delete: "broken" } };
  const closeout = { gates: "suite", repair: { role: "writer", rounds: 1 } };
  const repo = flow({ team: TEAM, gates: { suite: "test ! -e broken" }, closeout, steps: [writes("a")] }, { script });
  const { doc } = await repo.run();
  const result = await repo.crew(["revise", doc.run, "Add what is wanted"]);
  expect([result.code, result.steps["repair-1"].status, repo.tree(result)]).toEqual([0, "done", ["a", "wanted"]]);
});

test("a prompt file that names a renamed step fails lint there, with a suggestion", async () => {
  const steps = [
    { id: "surveys", run: "true" },
    { id: "write", role: "reader", dependsOn: "surveys", promptFile: "task.md" },
  ];
  const repo = flow({ steps }, { files: { "task.md": "Sum it up.\n\n${{ steps.survey.output }}\n" } });
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/task\.md:3:\d+.*"surveys"/s) });
});
