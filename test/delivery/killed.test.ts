import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectMerges, killMerge, withOwnWork } from "./killed.ts";

const WRITING = "*read-tree*submodules [0-9a-f]*";

test("a merge that was killed among the files is undone and done again, around an edit made since", async () => {
  const { repo } = await withOwnWork();
  expect(await killMerge(repo, WRITING, "during")).toBe(true);
  expect(existsSync(join(repo.dir, ".git/index.lock"))).toBe(true);
  repo.write({ one: "edited since\n" });
  expect(await repo.crew(["merge"])).toMatchObject({ code: 2, stderr: expect.stringMatching(/undone.*: one\n/s) });
  expect([repo.read("one"), repo.git("status", "-s")]).toEqual(["edited since\n", " M one\nMM two\n?? notes"]);
  repo.git("restore", "one");
  await expectMerges(repo);
});

test("a merge that was killed once the branch had moved is completed, and keeps what was staged since", async () => {
  const { repo } = await withOwnWork();
  expect(await killMerge(repo, "*update-ref*", "after", ["--strategy", "squash"])).toBe(true);
  rmSync(join(repo.dir, ".git/index.lock"));
  repo.git("add", "notes");
  await expectMerges(repo, ["--strategy", "squash"], "A  notes\nMM two");
});

test("a lock that another git holds is left alone", async () => {
  const { repo } = await withOwnWork();
  await killMerge(repo, WRITING, "before");
  repo.write({ ".git/index.lock": "" });
  expect(await repo.crew(["merge"])).toMatchObject({ code: 2, stderr: expect.stringContaining("another git") });
  expect(existsSync(join(repo.dir, ".git/index.lock"))).toBe(true);
});
