import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keysIn, testKey } from "../../../src/model/test-results.ts";
import { decodeRecords } from "../../../src/runs/journal/records.ts";
import { project } from "../../support/project.ts";

const TESTS = `const test = require("node:test");
for (let n = 0; n < 20; n++) test("passes " + n, () => {});
if (process.env.RED) test("breaks", () => { throw new Error("it is " + process.env.RED); });`;
const workflow = (gate) => ({
  name: "w",
  gates: { t: gate },
  steps: [{ id: "a", run: "touch a", writes: "a" }],
  closeout: { gates: "t" },
});

/** The gate's first result, as the journal has it. */
async function judge(gate, env = {}, files = {}) {
  const p = project({ "a.test.js": TESTS, "w.yaml": { ...workflow(gate), secrets: Object.keys(env) }, ...files });
  const { code } = await p.crew(["run", "w.yaml"], { env });
  const runs = join(p.dir, ".git/crew/runs");
  const { events } = decodeRecords(readFileSync(join(runs, readdirSync(runs)[0], "journal.jsonl")));
  return { code, ...events.find(({ result }) => result?.kind === "gate").result };
}

test("a green gate records its passes", async () => {
  const { code, verdict, tests } = await judge("node --test");
  expect([code, verdict]).toEqual([0, "pass"]);
  expect(tests).toEqual({
    passed: expect.stringContaining(testKey("a.test.js > passes 7")),
    failed: [],
    skipped: 0,
    complete: true,
  });
  expect(keysIn(tests.passed)).toHaveLength(20);
});

test("a red gate shows the failed tests, masked, and nothing of the others", async () => {
  const { code, reason, detail } = await judge("RED=$(echo s3cret-value-0 | tr 0 1) node --test", {
    HIDDEN: "s3cret-value-1",
  });
  expect([code, reason]).toEqual([4, "it exited with code 1, and 1 test failed: a.test.js > breaks"]);
  expect(detail).toMatch(/^✖ a.test.js > breaks\n {2}Error: it is \S+\n.*a.test.js:3:\d+\)$/);
  expect(detail).not.toContain("s3cret");
});

test("a failed test fails a command that exits 0", async () => {
  expect(await judge("RED=1 node --test || true")).toMatchObject({ code: 4, verdict: "fail" });
});

test("the log is added where tests do not explain the failure", async () => {
  const { detail } = await judge("RED=1 node --test > /dev/null || true; echo the linter objects; exit 3");
  expect(detail).toMatch(/✖ a.test.js > breaks[\s\S]*the linter objects/);
});

test("a declared report is read from the gate's folder, and a committed one is not believed", async () => {
  const files = { "sub/out.tap": "1..1\nok 1 - old\n" };
  const gate = { run: "true", cwd: "sub", report: "*.tap" };
  expect(await judge(gate, {}, files)).toMatchObject({ code: 4, reason: expect.stringContaining("wrote no report") });
  const run = String.raw`test -z "$NODE_OPTIONS"; printf '1..1\nok 1 - new\n' > new.tap`;
  expect(await judge({ ...gate, run }, {}, files)).toMatchObject({ code: 0, tests: { passed: testKey("new") } });
});

test("report: false goes by the exit code", async () => {
  const result = await judge({ run: "! RED=1 node --test", report: false });
  expect([result.code, result.tests]).toEqual([0, undefined]);
});

test.each(["/tmp/out.xml", "../out.xml", "${{ run.id }}.xml", ""])("lint refuses the report %j", async (report) => {
  const p = project({ "w.yaml": workflow({ run: "make", report }) });
  const { code, stdout, stderr } = await p.crew(["lint", "w.yaml"]);
  expect(code).not.toBe(0);
  expect(stdout + stderr).toContain("bad-report");
});
