import { expect, test } from "vitest";
import { snapshotCheckout } from "../../../src/system/git/user-checkout.ts";
import { LIST, rig } from "./rig.ts";

const FILES = { "a.txt": "one\n", "src/b.txt": "two\n" };
const GIT = "git -c user.name=T -c user.email=t@example.com -c protocol.file.allow=always";

async function withSubmodule() {
  const user = await rig(FILES);
  user.sh(`git init -q ../lib; cd ../lib; echo v1 > lib.txt; git add .; ${GIT} commit -qm v1`);
  user.sh(`${GIT} submodule add -q ../lib vendor/lib; ${GIT} commit -qm lib; rm -rf ../lib`);
  return user;
}

test("a submodule comes from the user's copy, and edits in it become a commit there", async () => {
  const { step, sh, logged } = await withSubmodule();
  const clean = await step("cat vendor/lib/lib.txt; git status -s; ls -A vendor/lib");
  expect(clean).toMatchObject({ out: "v1\n.git\nlib.txt", changes: [] });
  const edited = await step("echo v2 > vendor/lib/lib.txt; echo n > vendor/lib/new.txt");
  expect(edited.changes).toEqual(["modified vendor/lib/lib.txt", "added vendor/lib/new.txt"]);
  expect(logged.join("")).toMatch(/submodule vendor\/lib are kept .* refs\/crew\/edits\//);
  expect(await step("cat vendor/lib/lib.txt; git status -s; ls -A vendor/lib")).toMatchObject({ out: clean.out });
  expect((await step("cat vendor/lib/*.txt", { revision: await edited.commit() })).out).toBe("v2\nn");
  expect(sh("git status -s; cat vendor/lib/lib.txt")).toBe("v1");
});

test("a step may commit in a submodule, or remove it", async () => {
  const { step, sh } = await withSubmodule();
  const moved = await step("cd vendor/lib; echo v2 > lib.txt; git commit -qam v2; git rev-parse HEAD");
  expect(sh(`git rev-parse ${moved.tree}:vendor/lib; git -C vendor/lib show ${moved.out}:lib.txt`)).toBe(
    `${moved.out}\nv2`,
  );
  const removed = await step("rm -rf vendor .gitmodules");
  expect(removed.changes).toEqual(["deleted .gitmodules", "deleted vendor/lib", "deleted vendor/lib/lib.txt"]);
  expect((await step("cat vendor/lib/lib.txt")).out).toBe("v1");
  expect((await step(LIST, { revision: await removed.commit() })).out).toBe("a.txt src src/b.txt");
});

test("uncommitted edits in a submodule come along with a dirty checkout", async () => {
  const { step, write, repo, head } = await withSubmodule();
  write({ "vendor/lib/lib.txt": "dirty" });
  const revision = await snapshotCheckout(repo, await head());
  expect((await step("cat vendor/lib/lib.txt", { revision })).out).toBe("dirty");
});

test("a submodule works from the git folder alone, and without any copy its edits become files", async () => {
  const user = await withSubmodule();
  user.sh("git submodule -q deinit -f vendor/lib");
  expect(await user.step("cat vendor/lib/lib.txt")).toMatchObject({ out: "v1", changes: [] });
  user.sh("rm -rf .git/modules");
  expect(await user.step("ls -A vendor/lib")).toMatchObject({ out: "", changes: [] });
  expect((await user.step("echo x > vendor/lib/x")).changes).toEqual(["deleted vendor/lib", "added vendor/lib/x"]);
  expect(await user.step("ls -A vendor/lib")).toMatchObject({ out: "", changes: [] });
});

test("a step may add a submodule, which becomes files if it holds work that exists nowhere else", async () => {
  const { step } = await rig(FILES);
  const add = `${GIT} submodule add -q "$HOME/../repo" sub`;
  expect((await step(add)).changes).toEqual(["added .gitmodules", "added sub"]);
  const worked = await step(`${add}; cd sub; git rm -qr src; ${GIT} commit -qm mine`);
  expect(worked.changes).toEqual(["added .gitmodules", "added sub/a.txt"]);
  expect((await step(LIST)).out).toBe("a.txt src src/b.txt");
});
