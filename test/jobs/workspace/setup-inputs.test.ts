// What makes a set-up run again, and what must not.
import { expect, test } from "vitest";
import { rig } from "./rig.ts";

const IGNORED = { ".gitignore": "node_modules\ndist\n.out\n.env\n.notes\n", "src/a": "a\n" };
const runs = (user) => user.logged.filter((line) => line.startsWith("$ ")).length;

test.each([
  ["a dotted folder", "mkdir .out; ls src > .out/all", ".out/all"],
  ["a tracked file", "ls src > all", "all"],
  ["the packages", "mkdir node_modules; cat src/* > node_modules/all", "node_modules/all"],
  ["dist, from git's list", "mkdir dist; git ls-files src | xargs cat > dist/all", "dist/all"],
])("a new source reaches a build in %s", async (_, setup, made) => {
  const user = await rig({ ...IGNORED, all: "" });
  await user.step("true", { setup });
  user.commit({ "src/b": "b\n" });
  expect((await user.step(`cat ${made}`, { setup })).out).toBe("a\nb");
});

test("a build follows the variables that it names and the copied files that it reads, and no others", async () => {
  const user = await rig({ ...IGNORED, "build.sh": "mkdir dist; echo $API $(cat .env) > dist/all" });
  const built = async (env, copy = [".env", ".notes"]) =>
    (await user.step("cat dist/all", { setup: "sh build.sh", copy, env: { ...user.env, ...env } })).out;
  user.sh("echo one > .env; echo one > .notes");
  expect(await built({})).toBe("one");
  expect(await built({ API: "x" })).toBe("x one");
  user.sh("echo two > .notes");
  expect([await built({ API: "x", OTHER: "y" }), runs(user)]).toEqual(["x one", 2]);
  user.sh("echo two > .env");
  expect(await built({ API: "x" })).toBe("x two");
  expect(await built({ API: "x" }, [".notes"])).toBe("x");
});

test("what an installer only glances at neither repeats it nor takes the blame for its failure", async () => {
  const user = await rig({
    ...IGNORED,
    "p/package.json": '{"bin":{"p":"cli.js"}}',
    "p/cli.js": "1",
    "p/README.md": "",
  });
  const setup = `ls . p; cat p/package.json p/cli.js p/README.md; test "$NPM_TOKEN" && mkdir node_modules`;
  const request = (NPM_TOKEN, more) => ({ setup, env: { ...user.env, NPM_TOKEN, ...more } });
  const base = (await user.head()).commit;
  await user.step("true", request("first"));
  user.commit({ "p/cli.js": "2", "p/README.md": "2", "p/new.js": "", "new.js": "" });
  await user.step("true", request("second"));
  expect(runs(user)).toBe(1);
  await expect(user.lease({ ...request("", { NODE_ENV: "production" }), base })).rejects.toThrow("set-up");
});

test.each([
  ["npm's packages stay, but no compiler's notes", ".package-lock.json", ".tmp/notes", "1\n2"],
  ["another manager's packages go", ".yarn-integrity", "built", "2"],
])("when a detected install builds again, %s", async (_, mark, notes, installs) => {
  // Like an incremental compiler, or Yarn, it makes nothing that it remembers having made.
  const npm = `#!/bin/sh
    mkdir -p node_modules/.tmp dist; touch node_modules/${mark}; cat version >> node_modules/installs
    for f in node_modules/${notes} .notes; do test -e $f && exit; touch $f; done; cp version dist`;
  const user = await rig({ ...IGNORED, "package.json": '{"scripts":{"prepare":"x"}}', version: "1\n", npm });
  user.sh(`mkdir '${user.top}/tools'; install npm '${user.top}/tools'`);
  const request = { setup: undefined, env: { ...user.env, PATH: `${user.top}/tools:${user.env.PATH}` } };
  await user.step("true", request);
  user.commit({ version: "2\n" });
  expect((await user.step("cat dist/version node_modules/installs", request)).out).toBe(`2\n${installs}`);
});

test("the first patch for a package is applied, in whatever folder", async () => {
  const user = await rig(IGNORED);
  const setup = "mkdir node_modules; find . -name '*.patch' > node_modules/applied";
  await user.step("true", { setup });
  user.commit({ "fixes/left-pad+1.3.0.patch": "" });
  expect((await user.step("cat node_modules/applied", { setup })).out).toContain("left-pad");
});
