import { join } from "node:path";
import { expect, test } from "vitest";
import { setRef } from "../../../src/system/git/refs.ts";
import { snapshotCheckout } from "../../../src/system/git/user-checkout.ts";
import { attach, rig } from "./rig.ts";

const FILES = { "a.txt": "one\n", "src/b.txt": "two\n" };
const GIT = "git -c user.name=T -c user.email=t@example.com -c protocol.file.allow=always";

test.each([
  ["a linked worktree's subfolder", "git worktree add -q ../other", "other/src"],
  ["a bare repository's worktree", "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../other", "other"],
  ["a shallow clone", 'git clone -q --depth 1 "file://$PWD" ../other', "other"],
  [
    "a sparse partial clone",
    'git config uploadpack.allowFilter true; git clone -q --sparse --filter=blob:none "file://$PWD" ../other',
    "other",
  ],
  ["a split index", "git config core.splitIndex true; git update-index --split-index", "repo"],
  [
    "a SHA-256 repository",
    `git init -q --object-format=sha256 ../other; cp -R a.txt src ../other; cd ../other; git add .; ${GIT} commit -qm x`,
    "other",
  ],
])("steps work in %s, whatever GIT_DIR says", async (_, make, folder) => {
  const user = await rig({ "a.txt": "old" });
  user.commit(FILES);
  user.sh(make);
  const misleading = { GIT_DIR: "/nowhere", GIT_INDEX_FILE: "/nowhere/index" };
  const { step, repo, sh, head, lease } = await attach(user, join(user.top, folder), misleading);
  const result = await step("cat src/b.txt; git log --format=%s >/dev/null; git status -s; echo new > src/c.txt");
  expect(result).toMatchObject({ out: "two", changes: ["added src/c.txt"] });
  await setRef(repo, "refs/heads/crew/x", (await result.commit()).commit, "");
  expect(sh("git show crew/x:src/c.txt; git status -s")).toBe("new");
  expect(await snapshotCheckout(repo, await head())).toEqual(await head());

  const builder = await lease();
  sh("echo '*.o' > .gitignore; echo built > x.o", builder.dir);
  expect((await step("cat x.o", { artifacts: [await builder.captureArtifacts(["*.o"])] })).out).toBe("built");
});
