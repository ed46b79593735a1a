import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { changesBetween, commitTree, readBlob, treeWith, writeDiff } from "../../../src/system/git/commits.ts";
import { changedSince, fingerprintCheckout } from "../../../src/system/git/fingerprint.ts";
import { followedTip } from "../../../src/system/git/follow.ts";
import { mergeOnto, pathsWithMarkers } from "../../../src/system/git/merge.ts";
import { deleteRefs, listRefs, readRef, setRef } from "../../../src/system/git/refs.ts";
import {
  checkedOutAt,
  countCommits,
  currentBranch,
  findRepository,
  requireGit,
} from "../../../src/system/git/repository.ts";
import { stack } from "../../../src/system/git/stack.ts";
import { checkoutStatus, snapshotCheckout } from "../../../src/system/git/user-checkout.ts";
import { attach, rig } from "../../jobs/workspace/rig.ts";

const FILES = { "a.txt": "one\n", "src/b.txt": "two\n" };

async function work(user, script, message = "Step") {
  const result = await user.step(script);
  return { ...(await result.commit(message)), base: result.base.commit };
}

test("repositories, branches and revisions are found", async () => {
  const user = await rig(FILES);
  expect(findRepository(user.home, { GIT_CEILING_DIRECTORIES: user.top })).toBeUndefined();
  user.git("worktree", "add", "-qb", "side", "../side");
  user.commit({}, "Findable");
  expect([
    await currentBranch(user.repo),
    await checkedOutAt(user.repo, "side"),
    await checkedOutAt(user.repo, "x"),
  ]).toEqual(["main", join(user.top, "side"), undefined]);
  expect(await countCommits(user.repo, "side", "main")).toBe(1);
  expect(await user.head(":/Findable")).toEqual(await user.head());
  for (const name of ["nothing", "--all", "HEAD:a.txt", "@{u}"]) expect(await user.head(name)).toBeUndefined();
});

test("a git that is missing or too old is named", async () => {
  const user = await rig();
  await expect(requireGit({ PATH: user.bin })).rejects.toThrow("git was not found");
  user.write({ [join(user.bin, "git")]: "#!/bin/sh\necho git version 2.37.9" });
  await expect(requireGit({ PATH: user.bin })).rejects.toThrow("2.37.9 is too old");
});

test("refs move only from the expected value, and a stale lock is cleared on crew's own alone", async () => {
  const { repo, commit, write, sh } = await rig(FILES);
  const [first, second] = [commit(), commit()];
  await setRef(repo, "refs/crew/r1/a", first, "");
  await expect(setRef(repo, "refs/crew/r1/a", second, "")).rejects.toThrow();
  await expect(setRef(repo, "refs/crew/r1/a", second, second)).rejects.toThrow();
  write({ ".git/refs/crew/r1/a.lock": "", ".git/refs/heads/main.lock": "" });
  sh("touch -t 200001010000 .git/refs/crew/r1/a.lock .git/refs/heads/main.lock");
  await setRef(repo, "refs/crew/r1/a", second, first);
  await expect(setRef(repo, "refs/heads/main", first)).rejects.toThrow(/main.lock/);
  await setRef(repo, "refs/crew/r10/deep/b", first);
  expect([...(await listRefs(repo, "refs/crew/r1/"))]).toEqual([["refs/crew/r1/a", second]]);
  expect(await readRef(repo, "refs/crew/r1")).toBeUndefined();
  await deleteRefs(repo, [...(await listRefs(repo, "refs/crew/r")).keys(), "refs/crew/never"]);
  expect(sh("git for-each-ref refs/crew")).toBe("");
});

test("works stack in order with their messages, up to the first conflict", async () => {
  const user = await rig({ ...FILES, "doc.md": "<<<<<<< an example\n" });
  const tip = await user.head();
  const works = [
    await work(user, "echo A > a.txt"),
    await work(user, "rm src/b.txt", "Second\n\nBody"),
    await work(user, "echo C > a.txt; echo x >> doc.md"),
  ];
  const { revisions } = await stack(user.repo, tip, works.slice(0, 2));
  expect(revisions[0].commit).toBe(works[0].commit);
  expect(user.git("log", "-1", "--format=%P %an %B", revisions[1].commit)).toBe(
    `${works[0].commit} crew Second\n\nBody`,
  );
  expect(await stack(user.repo, tip, works)).toEqual({ conflict: { index: 2, paths: ["a.txt"] } });
  const { tree } = await mergeOnto(user.repo, revisions[1], works[2].commit);
  expect(await pathsWithMarkers(user.repo, tree, ["a.txt", "doc.md", "src/b.txt"], tip.tree)).toEqual(["a.txt"]);
});

test("a followed commit becomes the second parent, and a resolved conflict with it stays resolved", async () => {
  const user = await rig(FILES);
  const [ours, theirs] = [await work(user, "echo ours > a.txt"), await work(user, "echo theirs > a.txt")];
  const other = await work(user, "echo x > x.txt");
  const clean = await stack(user.repo, other, [{ ...theirs, merges: theirs.commit }]);
  expect(user.git("log", "-1", "--format=%P %s", clean.revisions[0].commit)).toMatch(
    `${other.commit} ${theirs.commit} Merge`,
  );
  const resolved = await (await user.step("echo both > a.txt", { revision: ours })).commit();
  const { revisions } = await stack(user.repo, ours, [
    other,
    { ...resolved, base: ours.commit, merges: theirs.commit },
  ]);
  expect(await readBlob(user.repo, revisions[1].tree, "a.txt")).toBe("both\n");
  expect(user.git("rev-parse", `${revisions[1].commit}^2`)).toBe(theirs.commit);
});

test("a result splits by path, and a diff ignores the user's drivers", async () => {
  const user = await rig({ ...FILES, ".gitattributes": "* diff=x\n" });
  const { tree, base } = await user.step("rm a.txt; echo 2 > src/b.txt; echo n > 'n *.txt'");
  const part = await treeWith(user.repo, base.tree, tree, ["a.txt", "n *.txt"]);
  expect((await changesBetween(user.repo, base.tree, part)).map(({ path }) => path)).toEqual(["a.txt", "n *.txt"]);
  for (const path of ["a.txt", "src", "src/", "*.txt"]) expect(await readBlob(user.repo, part, path)).toBeUndefined();
  user.sh(
    "git config diff.x.textconv false; git config diff.external false; git config color.ui always; git config diff.noprefix true",
  );
  await writeDiff(user.repo, base.tree, tree, join(user.top, "diff"));
  expect(user.read("../diff")).toContain("+++ b/src/b.txt\n@@ -1 +1 @@\n-two\n+2\n");
});

test("nothing of the user's changes, no hook runs and no key is needed", async () => {
  const user = await rig(FILES);
  user.write({ "a.txt": "stashed" });
  user.git("stash");
  const hook = `#!/bin/sh\ntouch '${user.top}/ran'\n`;
  user.sh(
    "git config commit.gpgsign true; git config user.name Ada; echo staged > a.txt; git add a.txt; echo more >> a.txt; echo u > 'u 1'; git init -q nested; touch -t 200001010000 src/b.txt",
  );
  user.write({
    ".git/hooks/reference-transaction": hook,
    ".git/hooks/post-index-change": hook,
    ".git/hooks/post-checkout": hook,
  });
  const state = () => user.sh("find . -type f ! -path './.git/objects/*' ! -path '*/crew/*' -exec cksum {} + | sort");
  const before = state();

  expect(await checkoutStatus(user.repo)).toEqual({
    head: (await user.head()).commit,
    modified: ["a.txt"],
    staged: [],
    untracked: ["nested/", "u 1"],
    submodules: [],
  });
  const fingerprint = await fingerprintCheckout(user.repo);
  const revision = await snapshotCheckout(user.repo, await user.head());
  const { out, tree } = await user.step("cat a.txt 'u 1'; ls; echo x > x; git add x; git commit -qm x", { revision });
  expect(out).toBe("staged\nmore\nu\na.txt\nsrc\nu 1");
  const { commit } = await commitTree(user.repo, tree, [revision.commit], "Message");
  await setRef(user.repo, "refs/heads/crew/run", commit);
  expect(await changedSince(user.repo, fingerprint)).toEqual([]);
  expect([state(), existsSync(join(user.top, "ran"))]).toEqual([before, false]);
  expect(user.git("log", "-1", "--format=%an", commit)).toBe("Ada");
});

test("further edits, reverts and a moved HEAD are all noticed", async () => {
  const user = await rig(FILES);
  user.write({ "a.txt": "dirty", constructor: "x" });
  const fingerprint = JSON.parse(JSON.stringify(await fingerprintCheckout(user.repo)));
  user.git("commit", "-q", "--allow-empty", "-m", "Empty");
  expect(await changedSince(user.repo, fingerprint)).toEqual(["HEAD"]);
  user.sh("echo b > src/b.txt; printf DIRTY > a.txt; rm constructor");
  user.git("commit", "-qm", "B", "src");
  expect(await changedSince(user.repo, fingerprint)).toEqual(["a.txt", "constructor", "src/b.txt"]);
});

test("following takes the newer side, moves no ref of the user's, works offline and reports divergence", async () => {
  const remote = await rig(FILES);
  remote.sh("git clone -q . ../clone");
  const { repo, sh } = await attach(remote, join(remote.top, "clone"));
  const refs = () => sh("git for-each-ref refs/heads refs/remotes refs/tags; ls .git");
  const before = refs();
  const ahead = remote.commit({ "a.txt": "ahead" });
  remote.git("tag", "v1");
  for (const name of ["main", "origin/main"])
    expect(await followedTip(repo, name)).toMatchObject({ revision: { commit: ahead } });
  expect(refs()).toBe(before);
  sh("git remote set-url origin /nowhere");
  expect(await followedTip(repo, "main")).toMatchObject({ revision: { commit: ahead } });
  sh("git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m local");
  expect((await followedTip(repo, "main")).problem).toMatch(/diverged/);
  expect((await followedTip(repo, "absent")).problem).toMatch(/no branch/);
});
