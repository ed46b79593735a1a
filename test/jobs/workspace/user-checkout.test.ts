import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, writes } from "../../support/flow.ts";

test("in a shallow clone a step works under the cache folder, and can see origin but not push to it", async () => {
  const run = "pwd; git remote get-url origin; git push -q origin HEAD:refs/heads/pushed || echo refused; touch a";
  const repo = flow({ steps: [{ id: "a", run, writes: "a" }] });
  repo.commit();
  const cwd = join(repo.top, "shallow");
  repo.git("clone", "-q", "--depth=1", `file://${repo.dir}`, cwd);
  const { doc, steps } = await repo.run([], { cwd, env: { CREW_HOME: undefined } });
  const [folder, ...rest] = steps.a.output.split("\n");
  expect(folder.slice(repo.home.length)).toMatch(/^\/(\.cache|Library\/Caches)\/crew\//);
  expect([rest, repo.git("branch")]).toEqual([[`file://${repo.dir}`, "refused"], "* main"]);
  expect(repo.git("-C", cwd, "diff", "--name-only", "HEAD", doc.branch)).toBe("a");
  expect(repo.git("-C", cwd, "status", "--porcelain", "--ignored")).toBe("");
});

test("--base picks the start, an edited definition needs no commit, and the summary names a touched checkout", async () => {
  const repo = flow({ steps: [writes("old")] });
  const first = repo.git("rev-parse", "HEAD");
  repo.commit({ later: "1" });
  repo.write({ "flow.yaml": { steps: [{ id: "a", run: 'ls; echo $CREW_RUN > "$CREW_WORKFLOW_DIR/reached"' }] } });
  const plain = await repo.start(["run", "flow.yaml"]).done;
  expect([plain.code, plain.stdout + plain.stderr]).toEqual([0, expect.stringMatching(/checkout.*reached/)]);
  const { doc, steps } = await repo.run(["--base", "HEAD~1"]);
  expect([doc.base, steps.a.output]).toEqual([first, "flow.yaml"]);
});

test("the user's files, index, stash, config and branches are untouched, whatever a step does with git", async () => {
  const mischief =
    "echo new > a; git stash -u; git stash pop; git config user.name Agent; git checkout -b mine; git add a; git -c user.email=a@b.c commit -m mine";
  const repo = flow(
    { steps: [{ id: "a", run: mischief, writes: "a" }] },
    { files: { staged: "1", edited: "1", stashed: "1" } },
  );
  repo.write({ stashed: "2" });
  repo.git("stash");
  repo.write({ staged: "2", edited: "2", untracked: "2" });
  repo.git("add", "staged");
  const state = () => [
    readFileSync(`${repo.dir}/.git/index`),
    ...[".git/config", ".git/HEAD", "staged", "edited", "untracked"].map(repo.read),
    repo.git("stash", "list"),
  ];
  const before = state();

  const refused = await repo.run();
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(/--include-dirty.*--base HEAD/);
  const clean = await repo.run(["--base", "HEAD"]);
  expect(clean.stderr).toContain("untracked");
  expect([repo.show(clean, "a"), repo.show(clean, "edited")]).toEqual(["new", "1"]);
  const dirty = await repo.run(["--include-dirty"]);
  expect(["staged", "edited", "untracked"].map((path) => repo.show(dirty, path))).toEqual(["2", "2", "2"]);
  expect(dirty.doc.checkoutChanged).toEqual([]);
  expect(state()).toEqual(before);
  expect(repo.git("branch", "--format=%(refname:short)").split("\n")).toEqual([
    clean.doc.branch,
    dirty.doc.branch,
    "main",
  ]);
});

test("a step that reaches into the user's checkout is noticed", async () => {
  const repo = flow({ steps: [{ id: "a", run: 'echo x > "$CREW_WORKFLOW_DIR/stray"' }] });
  expect((await repo.run()).doc.checkoutChanged).toEqual(["stray"]);
});
