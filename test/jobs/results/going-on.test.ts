// With --known-failures, the excused tests keep no later part of a gate's command from running.
import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";

const FILES = {
  "test/old.test.js": "require('node:test')('old', () => { throw new Error('long ago'); });",
  "check.sh": "set -e\nnode --test\ngrep typed notes.txt || { echo notes.txt is wrong; exit 1; }",
  "notes.txt": "typed",
};
const TAP = "{ printf '1..1\\nnot ok 1 - old\\n' > out.tap; false; }";

async function writing(text, gate) {
  const repo = flow(
    {
      gates: { test: { ...gate, baseline: true } },
      steps: [{ id: "a", run: `echo ${text} > notes.txt`, writes: "notes.txt", gates: "test" }],
    },
    { files: FILES },
  );
  const { code, doc } = await repo.run(["--known-failures"]);
  return [code, JSON.stringify(doc)];
}

test("the rest of the command runs and decides, or the gate is not excused", { tags: "long" }, async () => {
  const reported = (run) => ({ run: `${run} && grep typed notes.txt`, report: "out.tap" });
  const runs = await Promise.all([
    writing("typed too", { run: "node --test && grep typed notes.txt" }),
    writing("wrong", { run: "sh check.sh" }),
    writing("wrong", reported(TAP)),
    writing("typed too", reported(`{ ${TAP} || true; }`)),
  ]);
  expect(runs).toEqual([
    [0, expect.stringContaining("old.test.js > old")],
    [1, expect.stringContaining("notes.txt is wrong")],
    [1, expect.stringMatching(/cannot excuse it.*never ran/)],
    [0, expect.any(String)],
  ]);
});

test("a merge excuses a known failure only while the target has it too", { tags: "long" }, async () => {
  const wanting = (text) =>
    `require('node:test')('old', () => require('assert').match(require('fs').readFileSync('notes.txt', 'utf8') + require('fs').readFileSync('more.txt'), /${text}/));`;
  const merged = async (onMain) => {
    const repo = flow(
      {
        gates: { test: { run: "node --test", baseline: true } },
        steps: [{ id: "a", run: "printf new > notes.txt", writes: "notes.txt", gates: "test" }],
      },
      { files: { "notes.txt": "old", "more.txt": "", "test/old.test.js": wanting("old and more") } },
    );
    expect((await repo.run(["--known-failures"])).code).toBe(0);
    repo.commit({ "more.txt": onMain });
    const { code, doc } = await repo.crew(["merge"]);
    return [code, doc.gates[0].reason, repo.read("notes.txt")];
  };
  expect(await Promise.all([merged(" and more"), merged(" and less")])).toEqual([
    [4, expect.stringMatching(/mended since.*old.test.js > old/), "old"],
    [0, "only 1 known failure", "new"],
  ]);
});

test("a test file that did not load is excused no longer once the target's does", { tags: "long" }, async () => {
  const repo = flow(
    {
      gates: { test: { run: "node --test", baseline: true } },
      steps: [{ id: "a", run: "rm used.js", writes: "used.js" }],
    },
    { files: { "used.js": "", "test/old.test.js": "require('../new.js'); require('node:test')('old', () => {});" } },
  );
  expect((await repo.run(["--known-failures"])).code).toBe(0);
  repo.commit({ "new.js": "require('./used.js');" });
  expect((await repo.crew(["merge"])).code).toBe(4);
});

test("another gate has the same excuses if it runs the same command, and not otherwise", { tags: "long" }, async () => {
  const verdictOf = async (other) => {
    const gates = { test: { run: "node --test", baseline: true }, other };
    const steps = [{ id: "a", run: "echo > notes.txt", writes: "notes.txt", gates: "other" }];
    return (await flow({ gates, steps }, { files: FILES }).run(["--known-failures"])).code;
  };
  expect(await Promise.all(["echo first\n(node --test)", "node --test test/old.test.js"].map(verdictOf))).toEqual([
    0, 1,
  ]);
});

test("a test that failed on an allowed red base has to run, not only to stop failing", { tags: "long" }, async () => {
  const verdictOf = async (code) => {
    const repo = flow(
      {
        gates: { test: { run: "node --test", baseline: true } },
        steps: [{ id: "a", run: `echo '${code}' > code.js`, writes: "code.js" }],
      },
      {
        files: {
          "code.js": "",
          "test/fine.test.js": "require('node:test')('fine', () => {});",
          "test/old.test.js": `const [{ ok }, { after, describe, it }] = [require('../code.js'), require('node:test')];
            describe('suite', () => { after(() => ok()); it('old', () => ok()); });`,
        },
      },
    );
    return (await repo.run(["--allow-red-base"])).doc.goal.verdict;
  };
  const verdicts = await Promise.all(["exports.ok = () => {}", "process.exit(0)"].map(verdictOf));
  expect(verdicts).toEqual(["achieved", "not-achieved"]);
});
