// The repository's folder is moved, copied or replaced while an attempt's edits are only in its workspace.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, writes } from "../../support/flow.ts";
import { rig } from "../../support/rig.ts";

async function midway() {
  const r = rig();
  const run = `if mkdir "$OUT/once"; then echo first > b; ${r.command}; else echo second > b; fi`;
  const repo = flow(
    { steps: [{ id: "b", writes: "b", run }] },
    { files: { "other.yaml": { name: "other", steps: [writes("c")] } } },
  );
  const started = repo.start(["run", "flow.yaml"]);
  const step = await r.started("b");
  const elsewhere = join(repo.dir, "../elsewhere");
  /** What the refs of the repository in `dir` hold as b. */
  const kept = (dir) => {
    const script = "for ref in $(git for-each-ref --format='%(refname)' refs/crew); do git show $ref:b; done; true";
    return (
      execFileSync("sh", ["-c", script], { cwd: dir, env: repo.env, encoding: "utf8", stdio: "pipe" }).match(/\w+/g) ??
      []
    );
  };
  return { repo, started, step, elsewhere, kept };
}

test("a move during a step stops the run, which goes on in the new place", async () => {
  const { repo, started, step, elsewhere, kept } = await midway();
  renameSync(repo.dir, elsewhere);
  step.succeed();
  expect(await started.done).toMatchObject({ code: 1, stderr: expect.stringMatching(/no longer at.*resume/s) });
  expect(existsSync(repo.dir)).toBe(false);
  const result = await repo.crew(["resume"], { cwd: elsewhere });
  expect([result.code, result.steps.b.attempts, kept(elsewhere)]).toEqual([0, 1, ["first", "second"]]);
});

test.each([
  ["diff", "b"],
  ["export", "--output", "../run.crew"],
  ["clean", "--yes"],
])("after a kill and a move, crew %s keeps the edits", async (...args) => {
  const { repo, started, elsewhere, kept } = await midway();
  await started.kill();
  renameSync(repo.dir, elsewhere);
  const { code, stderr } = await repo.start(args, { cwd: elsewhere }).done;
  expect([code, kept(elsewhere)], stderr).toEqual([0, ["first"]]);
});

test("a new repository at the old path leaves the edits for the one that was moved", async () => {
  const { repo, started, elsewhere, kept } = await midway();
  await started.kill();
  renameSync(repo.dir, elsewhere);
  execFileSync("git", ["clone", "-q", elsewhere, repo.dir], { env: repo.env });
  expect((await repo.crew(["run", "other.yaml"])).code).toBe(0);
  expect((await repo.crew(["resume"], { cwd: elsewhere })).code).toBe(0);
  expect([kept(repo.dir), kept(elsewhere)]).toEqual([[], ["first", "second"]]);
});

test.each([true, false])(
  "a copy leaves the original's edits alone (the slot names its repository: %j)",
  async (named) => {
    const { repo, started, step, elsewhere, kept } = await midway();
    await started.kill();
    if (!named) {
      const file = join(step.cwd, "../../state.json");
      const state = JSON.parse(readFileSync(file, "utf8"));
      writeFileSync(file, JSON.stringify({ ...state, tenancy: { ...state.tenancy, gitDir: undefined } }));
    }
    cpSync(repo.dir, elsewhere, { recursive: true });
    expect((await repo.crew(["resume"], { cwd: elsewhere })).code).toBe(0);
    const moved = join(repo.dir, "../moved");
    renameSync(repo.dir, moved);
    expect((await repo.crew(["resume"], { cwd: moved })).code).toBe(0);
    expect([kept(elsewhere), kept(moved)]).toEqual([["second"], ["first", "second"]]);
  },
);

test.each([true, false])("a run that works in place follows its folder (git: %j)", async (git) => {
  const r = rig();
  const run = `if mkdir "$OUT/once"; then ${r.command}; else echo second > b; fi`;
  const repo = flow({ workspace: { isolation: "none" }, steps: [{ id: "b", run }] }, { git, files: { "sub/a": "" } });
  const started = repo.start(["run", "../flow.yaml"], { cwd: join(repo.dir, "sub") });
  const step = await r.started("b");
  const moved = join(repo.dir, "../moved/sub");
  renameSync(repo.dir, join(moved, ".."));
  step.fail();
  expect(await started.done).toMatchObject({ code: 1, stderr: expect.stringContaining("no longer at") });
  cpSync(join(moved, ".."), repo.dir, { recursive: true });
  expect((await repo.crew(["resume"], { cwd: moved })).code).toBe(0);
  expect([existsSync(join(moved, "b")), existsSync(join(repo.dir, "sub/b"))]).toEqual([true, false]);
});
