import { expect, test } from "vitest";
import { NO_TRACE, suite } from "./rig.ts";

const file = (body) =>
  `const { test, describe, it, before } = require("node:test"), assert = require("node:assert");\n${body}`;
const GREEN = file(`test("fine", () => {});`);
const RED = file(`test("broken", () => assert.equal(1, 2));`);

test("names each test by its file and suites, and leaves the output as it was", async () => {
  const { seen, message } = await suite({
    "test/a.test.js": file(`
      describe("sums", () => { it("small", () => {}); it("small", () => {}); it("big", () => assert.equal(1, 2)); });
      test("outer", (t) => t.test("inner", () => {}));
      test("later", { todo: true }, () => assert.fail()); test.skip("never", () => {});`),
    "test/unloadable.test.js": `require("./missing.js");`,
    "test/exits.test.js": `process.exit(0);\n${GREEN}`,
  }).unchanged("node --test");
  expect(seen).toEqual({
    passed: ["outer", "outer > inner", "sums > small", "sums > small (2)"].map((name) => `test/a.test.js > ${name}`),
    failed: ["test/a.test.js > sums > big", "test/unloadable.test.js"],
    skipped: 2,
    complete: true,
  });
  expect(message("test/a.test.js > sums > big")).toMatch(/1 == 2\n.*\(test\/a.test.js:3:\d+\)$/);
  expect(message("test/unloadable.test.js")).toContain("Cannot find module './missing.js'");
});

test("a file that exits early gives results with no passes", async () => {
  const { code, seen } = await suite({ "a.test.js": `process.exit(0);\n${GREEN}` }).run("node --test");
  expect([code, seen]).toEqual([0, { passed: [], failed: [], skipped: 0, complete: true }]);
});

test("the project's own reporters still report", async () => {
  const project = suite({ "a.test.js": GREEN });
  const to = (name, file) => `--test-reporter=${name} --test-reporter-destination=${file}`;
  for (const flags of ["--test-reporter=dot", `${to("spec", "stdout")} ${to("junit", "out.xml")}`])
    expect((await project.unchanged(`node --test ${flags}`)).seen.passed).toEqual(["a.test.js > fine"]);
  expect(project.read("out.xml")).toContain("fine");
});

test.each([undefined, "", "--no-warnings"])(
  "tests see NODE_OPTIONS as %j, and their runners do not count",
  async (value) => {
    const project = suite({
      "inner/red.js": RED,
      "a.test.js": file(`test("spawns", () => {
      ${NO_TRACE}
      assert.strictEqual(process.env.NODE_OPTIONS, ${JSON.stringify(value)});
      const { NODE_TEST_CONTEXT, ...env } = process.env;
      const inner = require("node:child_process").spawnSync("node", ["--test", "inner/red.js"], { env });
      assert.deepEqual([inner.status, String(inner.stderr)], [1, ""]);
    });`),
    });
    const env = value === undefined ? {} : { NODE_OPTIONS: value };
    expect((await project.run("node --test", { env })).seen).toMatchObject({
      passed: ["a.test.js > spawns"],
      failed: [],
    });
    expect(await project.run("node a.test.js", { env })).toMatchObject({
      code: 0,
      seen: { passed: undefined, failed: [] },
    });
  },
);

test.each(["NODE_OPTIONS=--no-warnings node --test", "npm test", "sh check.sh", "PATH=$PWD/manager:$PATH npm test"])(
  "`%s` is heard although the project replaces NODE_OPTIONS",
  async (script) => {
    const own = "NODE_OPTIONS=--no-warnings node --test";
    const project = suite({
      "package.json": JSON.stringify({ scripts: { test: own } }),
      "check.sh": own,
      // A version manager, which passes on to the next node on PATH.
      "manager/node": '#!/bin/sh\nPATH=$(echo "$PATH" | sed "s|${0%/*}:||g") exec node "$@"\n',
      "a.test.js": file(`test("own", () => { ${NO_TRACE} assert.equal(process.env.NODE_OPTIONS, "--no-warnings"); });`),
    });
    await project.bare(`chmod +x manager/node; ${script === "sh check.sh" ? "rm package.json" : ""}`);
    expect((await project.unchanged(script)).seen).toMatchObject({ passed: ["a.test.js > own"], complete: true });
  },
);

test("hears runners under npm, in other folders and in parallel", async () => {
  const manifest = JSON.stringify({ scripts: { test: "node --test" } });
  const { seen } = await suite({ "a/package.json": manifest, "a/x.test.js": GREEN, "b/x.test.js": RED }).run(
    "(cd a && npm test) & (cd b && node --test) & wait",
  );
  expect(seen).toMatchObject({ passed: ["a/x.test.js > fine"], failed: ["b/x.test.js > broken"] });
});

test("a command's own retry has the last word", async () => {
  const flaky = file(`test("flaky", () => assert(process.env.AGAIN)); test("steady", () => {});`);
  const { seen } = await suite({ "a.test.js": flaky }).run("node --test || AGAIN=1 node --test");
  expect(seen).toEqual({ passed: ["a.test.js > flaky", "a.test.js > steady"], failed: [], skipped: 0, complete: true });
});

test.each([
  ["npm test", true],
  ["node --test || exit 3", false],
  ["node --test || true; node lint.js", false],
  ["node lint.js || true; npm test", false],
  ["node --test || true; echo 'src/a.py:1:8: F401 unused import'; false", false],
  ["node --test a.test.js || true; node --test kills.js", false],
  ["node --test green.js; false", false],
])("after `%s`, complete is %s", async (script, complete) => {
  const { code, seen } = await suite({
    "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    "a.test.js": RED,
    "green.js": GREEN,
    "kills.js": `process.kill(process.ppid, "SIGKILL");`,
    "lint.js": "process.exitCode = 1;",
  }).run(script);
  expect(code).not.toBe(0);
  expect(seen.complete).toBe(complete);
});

test.each([
  "true",
  "node -e 'process.exit(1)'",
  `NODE_OPTIONS=--no-warnings "${process.execPath}" --test`,
  "node --test; echo 'b:test: cache hit, replaying logs 0a1b'",
  "node --experimental-permission -e 1",
])("`%s` has no results, and ends as it would have", async (script) => {
  expect((await suite({ "a.test.js": GREEN }).unchanged(script)).tests).toBeUndefined();
});
