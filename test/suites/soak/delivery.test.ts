// Needs git-lfs on the system's PATH.
import { expect, test } from "vitest";
import { clone } from "../../delivery/support.ts";
import { flow, writes } from "../../support/flow.ts";

test("an LFS file that a run added travels with it, and merges into a sparse checkout", async () => {
  const steps = [writes("new.bin", { id: "add" }), { id: "far", run: "echo 2 > far/file", writes: "far" }];
  const repo = flow({ steps }, { files: { ".gitattributes": "*.bin filter=lfs -text\n", "far/file": "1" } });
  repo.git("lfs", "install", "--skip-repo");
  const other = clone(repo, "other", "--sparse");
  expect((await repo.run()).code).toBe(0);
  expect(repo.show((await repo.crew(["status"])).doc.branch, "new.bin")).toMatch(/^version https:\/\/git-lfs/);
  await repo.crew(["export", "--output", "../run.crew"]);
  await other.crew(["import", "../run.crew"]);
  other.git("remote", "remove", "origin");
  expect((await other.crew(["merge"])).code).toBe(0);
  expect([repo.read("../other/new.bin"), other.git("status", "-s")]).toEqual(["new.bin\n", ""]);
  expect(other.git("ls-files", "-t", "far")).toBe("S far/file");
});
