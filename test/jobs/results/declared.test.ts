import { describe, expect, test } from "vitest";
import { keysIn, testKey } from "../../../src/model/test-results.ts";
import { suite } from "./rig.ts";

const junit = (cases) => `<?xml version="1.0"?>\n<testsuites><testsuite name="calc">${cases}</testsuite></testsuites>`;
const GREEN = junit(`<testcase name="adds"/>`);
const read = (text, script = "cp source out") => suite({ source: text }).run(script, { report: "out" });

describe.each(["junit", "tap"])("a %s report of node --test", (format) => {
  test("gives each outcome", async () => {
    const { seen, failed } = await suite({
      "a.test.js": `const { describe, it } = require("node:test");
        describe("sums", () => { it("small", () => {}); it("big", () => { throw new Error("too big"); }); });
        it("later", { todo: true }, () => { throw new Error("not yet"); }); it.skip("never", () => {});`,
    }).run(`node --test --test-reporter=${format} > out`, { report: "out" });
    expect(seen).toEqual({
      passed: [expect.stringMatching(/sums > .*small$/)],
      failed: [expect.stringMatching(/sums > .*big$/)],
      skipped: 2,
      complete: true,
    });
    expect(failed[0].message).toContain("too big");
  });

  test("has no pass for a file that registered nothing", async () => {
    const project = suite({ "a.test.js": "process.exit(0);" });
    const { seen } = await project.run(`node --test --test-reporter=${format} > out`, { report: "out" });
    expect(seen.passed).toEqual([]);
  });
});

test("JUnit: errors fail, a pass on retry passes, and colours do no harm", async () => {
  const { seen, tests, message } = await read(
    junit(`<testcase classname="calc" name="a"><error message="boom"><![CDATA[\u001b[31mat Calc.java:3]]>&#27;[0m</error></testcase>
      <testcase classname="calc" name="b" time="0.3"><flakyFailure message="once"/></testcase><testcase name="b"/>`),
  );
  expect(seen).toEqual({ passed: ["calc > b", "calc > b (2)"], failed: ["calc > a"], skipped: 0, complete: true });
  expect(keysIn(tests.passed)).toEqual(seen.passed.map(testKey));
  expect(message("calc > a")).toBe("boom\nat Calc.java:3");
});

test.each([
  ["", "neither JUnit XML nor TAP"],
  ["All is well\n", "neither JUnit XML nor TAP"],
  ["<html></html>", "starts with <html>"],
  [GREEN.slice(0, -20), "cannot be read"],
  ["1..3\nok 1 - a\n", "tests that it does not list"],
  ["ok 1 - a\n", "tests that it does not list"],
  [`<testsuite name="a" failures="2"/>`, "tests that it does not list"],
])("%j is no finished run", async (text, fault) => {
  expect((await read(text)).fault).toContain(fault);
});

test("only files that this run wrote are believed", async () => {
  const project = suite({ source: GREEN, "out/old.xml": junit(`<testcase name="old"/>`) });
  const report = "**/*.xml";
  expect((await project.run("chmod 600 out/old.xml", { report })).fault).toContain("from before it ran");
  for (const _ of [1, 2])
    expect((await project.run("cp source out/new.xml", { report })).seen.passed).toEqual(["calc > adds"]);
});

test("a path or a link that leaves the workspace is refused", async () => {
  const project = suite({ source: GREEN });
  for (const report of ["../out.xml", "a/../../*.xml", `${project.top}/out.xml`])
    await expect(project.run("true", { report })).rejects.toThrow("outside the workspace");
  const { fault } = await project.run("cp source ../out.xml; ln -s ../out.xml .", { report: "out.xml" });
  expect(fault).toContain("outside the workspace");
});

test("messages are clipped, and empty past the first 50", async () => {
  const failure = (_, n) => `<testcase name="t${n}"><failure><![CDATA[${"x".repeat(100_000)}]]></failure></testcase>`;
  const { failed } = await read(junit(Array.from({ length: 60 }, failure).join("")));
  expect(failed.map(({ message }) => message.length)).toEqual([...Array(50).fill(1500), ...Array(10).fill(0)]);
});
