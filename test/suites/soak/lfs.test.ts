// Needs git-lfs on the system's PATH.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { rig } from "../../jobs/workspace/rig.ts";
import { flow } from "../../support/flow.ts";

test("LFS files arrive whole and offline, and new ones go to the user's store as pointers", async () => {
  const user = await rig();
  user.sh("git lfs install --local --skip-repo; git lfs track '*.bin'");
  user.commit({ "big.bin": "payload\n" });
  const own = () => user.sh("cat .git/config; ls .git/hooks");
  user.sh("rm .git/hooks/*");
  const before = own();

  const result = await user.step(
    "git status -s; rm big.bin; git checkout -q big.bin; cat big.bin; echo more > new.bin",
  );
  expect(result).toMatchObject({ out: "payload", changes: ["added new.bin"] });
  expect(user.git("show", `${result.tree}:new.bin`)).toMatch(/^version https:\/\/git-lfs/);
  const revision = await result.commit();
  await user.step("true");
  expect((await user.step("cat new.bin", { revision })).out).toBe("more");
  expect(own()).toBe(before);
  expect(user.sh(`git merge -q ${revision.commit}; cat new.bin`)).toBe("more");
});

test("a secret in an LFS file never reaches the user's store, and a stashed LFS file does", async () => {
  const steps = [
    { id: "leak", run: "echo work $API_TOKEN > leak.bin", writes: "*.bin" },
    { id: "stash", run: "echo stashed $API_TOKEN > new.bin; git stash -qu", writes: "*.bin" },
  ];
  const repo = flow({ steps });
  repo.git("lfs", "install", "--local", "--skip-repo");
  repo.git("lfs", "track", "*.bin");
  repo.commit({ "big.bin": "payload\n" });
  const { statuses } = await repo.run([], { env: { API_TOKEN: "dummy-7f3a9c1e5b" } });
  expect(statuses).toEqual({ leak: "deadlettered", stash: "done" });
  const stored = execFileSync("sh", ["-c", "cat .git/lfs/objects/*/*/* | sort"], { cwd: repo.dir, encoding: "utf8" });
  expect(stored).toBe("payload\nstashed ***\nwork ***\n");
});
