import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testKey } from "../../../src/model/test-results.ts";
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
  expect(tests.passed).toHaveLength(20 * 6);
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
