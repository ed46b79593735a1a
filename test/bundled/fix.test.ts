import { expect, test } from "vitest";
import { project } from "../support/project.ts";

const asserts = (name: string, claim: string) =>
  `require("node:test")("${name}", () => require("node:assert").ok(${claim}, "${name} is wrong"));\n`;

test("fix takes a failing test as proof under a runner whose results crew reads, also after an old test was edited", {
  tags: "long",
}, async () => {
  const add = 'require("../add.js")';
  const repo = project({
    "add.js": "module.exports = (a, b) => a - b;\n",
    "test/old.test.js": asserts("old", `${add}(2, 1) === 1`),
    "test/sum.test.js": asserts("zero", `${add}(0, 0) === 0`),
  });
  const output = { file: "test/sum.test.js", code: asserts("sum", `${add}(2, 2) === 4`), failure: "sum is wrong" };
  const write = {
    "add.js": "module.exports = (a, b) => a + b;\n",
    "test/old.test.js": asserts("old", `${add}(2, 1) === 3`),
  };
  const pass = { output: { pass: true } };
  const fix = { write, commitMessage: "fix(add): use a plus" };
  const steps = { "bug/reproduce": { output }, "fair-test": pass, "bug/fix": fix, review: pass };
  repo.write({ "../script.yaml": { steps } });
  const args = ["run", "fix", "2 and 2 make 0", "-i", "test=node --test", "--script", "../script.yaml", "--json"];
  const { stdout, stderr } = await repo.crew(args);
  const { goal, notices, branch } = JSON.parse(stdout);
  expect(goal.verdict, stderr).toBe("achieved");
  expect(notices.join()).not.toMatch(/fails-first|regression/);
  expect(repo.git("log", "-1", "--format=%s", branch, "--", output.file)).toMatch(
    /^test\(add\): add a regression test/,
  );
});

test("a fix merges into a branch whose own tests have changed, and takes known failures", {
  tags: "long",
}, async () => {
  const repo = project({
    "add.js": "module.exports = (a, b) => a - b;\n",
    "name.js": "module.exports = 'old';\n",
    "test/name.test.js": asserts("name", 'require("../name.js") === "old"'),
    "test/zero.test.js": asserts("zero", 'require("../add.js")(0, 0) === 0'),
  });
  const code = asserts("sum", 'require("../add.js")(2, 2) === 4');
  const pass = { output: { pass: true } };
  const steps = {
    "bug/reproduce": { output: { file: "test/sum.test.js", code, failure: "sum is wrong" } },
    "bug/fix": { write: { "add.js": "module.exports = (a, b) => a + b;\n" }, append: { "test/zero.test.js": "\n" } },
    "fair-test": pass,
    review: pass,
  };
  repo.write({ "../script.yaml": { steps } });
  const fix = (...more) =>
    repo.crew(["run", "fix", "2 and 2 make 0", "-i", "test=node --test", "--script", "../script.yaml", ...more]);
  expect((await fix()).code).toBe(0);
  repo.commit({
    "name.js": "module.exports = 'new';\n",
    "test/name.test.js": asserts("name", 'require("../name.js") === "new"'),
  });
  const merged = await repo.crew(["merge", "--check"]);
  expect(merged.code, merged.stderr).toBe(0);

  repo.commit({ "test/broken.test.js": asserts("broken", "false") });
  const known = await fix("--known-failures");
  expect(known.code, known.stdout).toBe(0);
});
