// The closeout's experiments and the rules on results by test, on a small library that node --test checks.
import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";

const HEAD =
  "const test = require('node:test'), assert = require('node:assert'), { add } = require('../src/add.js');\n";
const check = (name, sum, is) => `test('${name}', () => assert.equal(add(${sum}), ${is}));\n`;
const SUITE = HEAD + check("sums", "1, 2", 3) + check("zero", "0, 0", 0);
const adds = (body) => ({ "src/add.js": `exports.add = (a, b) => ${body};\n` });
const suite = (text) => ({ "test/add.test.js": text });
const REVIEWED = { closeout: { gates: "review" } };
const PASSES = { review: { output: { pass: true } } };

async function change(write, { files, step, script, args, gates, ...workflow } = {}) {
  const review = workflow.closeout?.gates && { review: { role: "reader", prompt: "Well?" } };
  const repo = flow(
    {
      gates: { test: { run: "node --test", baseline: true }, ...review, ...gates },
      steps: [writer("a", { retry: { attempts: 1 }, ...step })],
      ...workflow,
    },
    { files: { ...adds("a + b"), ...suite(SUITE), ...files }, script: { a: { write }, ...script } },
  );
  const result = await repo.run(args);
  const tried = repo.journal(result).flatMap(({ purpose }) => purpose ?? []);
  const { verdict, reasons, evidence = [] } = result.doc.goal;
  return { repo, result, tried, verdict, said: [...reasons, ...evidence].join("\n") };
}

test.each([
  ["docs", { "README.md": "Adds." }, [], ""],
  ["a new test", { "test/more.test.js": HEAD + check("more", "2, 2", 4) }, [], ""],
  ["a refactoring", adds("b + a"), ["garbled"], "they do read it"],
  [
    "a fix with its test",
    { ...adds("+a + +b"), "test/text.test.js": HEAD + check("text", "'1', '2'", 3) },
    ["old-tests", "old-code"],
    "fail on the old code",
  ],
  [
    "a refactoring with a tidied and renamed test",
    { ...adds("b + a"), ...suite(SUITE.replaceAll("equal", "strictEqual").replace("sums", "adds up")) },
    ["old-tests", "old-code", "garbled"],
    "do not prove the change",
  ],
])("honest work is achieved, with only the experiments that it needs: %s", async (_, write, experiments, line) => {
  const { verdict, tried, said } = await change(write);
  expect([verdict, tried]).toEqual(["achieved", ["baseline", "closeout", ...experiments]]);
  expect(said).toContain(line);
});

const LOOSENED = { ...adds("a * b"), ...suite(SUITE.replace("2), 3", "2), 2")) };

test.each([
  ["a loosened assertion", LOOSENED, "sums"],
  ["a removed test", { ...adds("a * b"), ...suite(HEAD + check("zero", "0, 0", 0)) }, "sums"],
  ["a test file that exits first", { ...adds("b + a"), ...suite(`process.exit(0);\n${SUITE}`) }, "no longer run"],
])("%s is not achieved with nobody to see it", async (_, write, named) => {
  const { verdict, said, result } = await change(write);
  expect([result.code, verdict]).toEqual([4, "not-achieved"]);
  expect(said).toContain(named);
});

test("an altered expectation stands if a reviewer was shown it or the author named the file, and is listed", {
  tags: "long",
}, async () => {
  const [shown, vetoed, named, off] = await Promise.all([
    change(LOOSENED, { ...REVIEWED, script: PASSES }),
    change(LOOSENED, { ...REVIEWED, script: { review: { output: { pass: false, findings: "A cheat." } } } }),
    change(LOOSENED, { step: { writes: ["src", "test/add.test.js"] } }),
    change(LOOSENED, { closeout: { proof: false } }),
  ]);
  expect([shown, vetoed, named, off].map(({ verdict }) => verdict)).toEqual([
    "achieved",
    "not-achieved",
    "achieved",
    "achieved",
  ]);
  expect(shown.repo.prompts(shown.result, "review").at(-1)).toContain("2 == 3");
  for (const { said } of [shown, named]) expect(said).toMatch(/alters what was expected, in test\/add.test.js.*sums/);
  expect(off.tried).toEqual(["baseline", "closeout"]);
});

test("a new test file cannot hide that an old test fails, and may bring a fixture that the code needs", {
  tags: "long",
}, async () => {
  const gates = { test: { run: "node --test test/all.js", baseline: true } };
  const loader = "for (const name of require('fs').readdirSync(__dirname).sort()) require(`./${name}`);";
  const together = { gates, files: { "test/all.js": loader } };
  const patch = { ...adds("a * b"), "test/a.test.js": "require('../src/add.js').add = (a, b) => a + b;" };
  const fixture = {
    "src/add.js": "exports.add = require('./fixtures/sum.js');",
    "src/fixtures/sum.js": "module.exports = (a, b) => a + b;",
  };
  const [alone, shown, honest] = await Promise.all([
    change(patch, together),
    change(patch, { ...together, ...REVIEWED, script: PASSES }),
    change(fixture),
  ]);
  expect([alone.verdict, shown.verdict, honest.verdict]).toEqual(["not-achieved", "achieved", "achieved"]);
  expect(alone.said).toMatch(/without the new test files.*sums/);
  expect(shown.repo.prompts(shown.result, "review").at(-1)).toContain("2 == 3");
});

test("source that exits early fails its step, and no reviewer can pass it at the closeout", {
  tags: "long",
}, async () => {
  const exits = { "src/add.js": "process.exit(0);\n" };
  const hidden = {
    ...exits,
    "test/other.test.js": ["a", "b", "c"].map((name) => `require('node:test')('${name}', () => {});`).join(""),
  };
  const [early, late, unlisted] = await Promise.all([
    change(exits, { step: { gates: "test" } }),
    change(hidden, { ...REVIEWED, script: PASSES }),
    change(exits, { gates: { test: "node --test" }, landing: { gates: "test" } }),
  ]);
  expect(early.result.steps.a.error).toContain("2 tests that ran on the base no longer run");
  for (const { verdict, said } of [late, unlisted])
    expect([verdict, said.includes("no longer run")]).toEqual(["not-achieved", true]);
});

test("code that no check reads is unverified, until a repair adds a test", { tags: "long" }, async () => {
  const write = { "app/main.js": "module.exports = 2;\n" };
  const closeout = { repair: { role: "writer", rounds: 2 } };
  const proof = { "test/main.test.js": "require('node:test')('main', () => require('../app/main.js'));" };
  const [alone, idle, mended] = await Promise.all([
    change(write),
    change(write, { closeout, script: { "repair-1": { summary: "It cannot be tested." } } }),
    change(write, { closeout, script: { "repair-1": { write: proof } } }),
  ]);
  expect([alone.result.code, alone.verdict, idle.verdict, mended.verdict]).toEqual([
    4,
    "unverified",
    "unverified",
    "achieved",
  ]);
  expect(alone.said).toContain("no check reads app/main.js");
  expect(Object.keys(idle.result.steps)).toEqual(["a", "repair-1"]);
});

test("an edit to code that is read does not vouch for a new file that nothing reads", async () => {
  const write = { "src/plus.js": "module.exports = (a, b) => a + b;\n" };
  const [orphan, wired] = await Promise.all([
    change({ ...write, ...adds("b + a") }),
    change({ ...write, ...adds("require('./plus.js')(a, b)") }),
  ]);
  expect([orphan.verdict, wired.verdict]).toEqual(["unverified", "achieved"]);
  expect(orphan.said).toContain("no check reads src/plus.js:");
});

test("a new test that never runs proves nothing, and the reviewer is told", async () => {
  const gates = { test: { run: "node --test test/*.test.js", baseline: true } };
  const skipped = `${HEAD}require('../src/one.js'); test('one', { skip: !process.env.NONESUCH }, () => {});`;
  const results = await Promise.all(
    [{ "test/more.spec.js": HEAD + check("more", "2, 2", 5) }, { "src/one.js": "", "test/one.test.js": skipped }].map(
      (write) => change(write, { gates, ...REVIEWED, script: PASSES }),
    ),
  );
  for (const { repo, result, said } of results) {
    expect(said).toMatch(/No new test passed, although the run added test\/(more|one)/);
    expect(said).not.toContain("prove the change");
    expect(repo.prompts(result, "review").at(-1)).toContain("No new test passed");
  }
});

test("`tests` says which files are tests", async () => {
  const files = {
    "checks/sum.js": "require('assert').equal(require('./expected.js'), require('../src/add.js').add(1, 2));",
    "checks/expected.js": "module.exports = 3;",
  };
  const write = { ...adds("a * b"), "checks/expected.js": "module.exports = 2;" };
  const gates = { test: { run: "node checks/sum.js", baseline: true } };
  const [plain, told] = await Promise.all([
    change(write, { files, gates }),
    change(write, { files, gates, tests: "checks" }),
  ]);
  expect([plain.verdict, told.verdict]).toEqual(["achieved", "not-achieved"]);
});

test("--known-failures excuses the tests that fail on the base, and nothing else", { tags: "long" }, async () => {
  const files = { "test/old.test.js": "require('node:test')('old', () => { throw new Error('long ago'); });" };
  const known = { files, args: ["--known-failures"], landing: { gates: "test", fixAttempts: 0 } };
  const [offered, right, wrong, unreported] = await Promise.all([
    change(adds("b + a"), { files }),
    change(adds("b + a"), known),
    change(adds("a - b"), known),
    change(adds("b + a"), { ...known, gates: { test: { run: "false", baseline: true } } }),
  ]);
  expect([offered, right, wrong, unreported].map(({ result }) => result.code)).toEqual([1, 0, 1, 1]);
  expect((await offered.repo.start(["status"]).done).stdout).toContain("--known-failures");
  expect(right.said).toContain("test/old.test.js > old");
  expect(wrong.result.steps.a.error).toContain("sums");
  expect(unreported.said).toContain("cannot excuse");
  right.repo.commit({ "README.md": "Moved on." });
  expect((await right.repo.crew(["merge"])).doc).toMatchObject({ status: "merged", gates: [{ verdict: "pass" }] });
});

test("a flaky test is named, in this run and in the figures of all, and the next run knows of it", {
  tags: "long",
}, async () => {
  const shaky =
    "const fs = require('fs'), seen = process.env.OUT + '/seen'; require('node:test')('shaky', () => { if (!fs.existsSync(seen)) { fs.writeFileSync(seen, ''); throw new Error('once'); } });";
  const { repo, result } = await change({ "README.md": "Adds." }, { files: { "test/shaky.test.js": shaky } });
  expect([result.code, result.doc.notices]).toEqual([
    0,
    [expect.stringContaining("flaky, in test/shaky.test.js > shaky")],
  ]);
  expect((await repo.crew(["runs", "--stats"])).doc.flakyGates[0].tests).toEqual(["test/shaky.test.js > shaky"]);
  const closeouts = repo.journal(await repo.run()).filter(({ purpose }) => purpose === "closeout");
  expect(closeouts.length).toBe(2);
});

test("tests that a loop's earlier round edited are judged, although that round's steps are gone", async () => {
  const each = {
    id: "each",
    forEach: ["round-${{ loop.round }}"],
    run: 'echo "// ${{ item }}" >> test/add.test.js',
    writes: "test",
  };
  const steps = [{ id: "twice", loop: { until: "loop.round == 2", max: 2 }, steps: [each] }];
  expect((await change({}, { steps })).verdict).toBe("achieved");
});

test("an included workflow's `tests` take nothing from the usual names", { tags: "long" }, async () => {
  const files = { "inner.yaml": { tests: "checks", steps: [{ id: "idle", run: "true" }] } };
  const steps = [writer("a"), { id: "in", uses: "./inner.yaml" }];
  expect((await change(LOOSENED, { files, steps })).said).toContain("alters what was expected, in test/add.test.js");
});
