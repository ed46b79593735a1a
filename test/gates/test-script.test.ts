import { expect, test } from "vitest";
import { flow, writer } from "../engine/flow.ts";

const OLD = 'const assert = require("assert");\nassert.equal(1, 1);\n';
const NEW = "assert.ok(true);\n";

test("a gate's script that holds the tests may gain tests, and nothing else", async () => {
  const edits = {
    appended: OLD + NEW,
    inserted: OLD.replace("\n", `\nconst fs = require("fs");\n${NEW}`),
    changed: OLD.replace("1, 1", "2, 2") + NEW,
    exits: `process.exit(0);\n${OLD}${NEW}`,
    forgives: `process.on("exit", () => { process.exitCode = 0; });\n${OLD}${NEW}`,
    commented: `/*\n${OLD}*/\n${NEW}${NEW}`,
    replaced: OLD.replace("\n", `\nassert.equal = () => {};\n${NEW}`),
    focused: `${OLD}test.only("a", () => {});\n`,
    untested: `${OLD}console.log(1);\n`,
  };
  const scripts = Object.entries(edits).map(([id, text]) => [id, `test/${id}.js`, OLD, text]);
  scripts.push(["runner", "test/run.js", 'require("./a.js");\n', `require("./a.js");\n${NEW}`]);
  scripts.push(["check", "check.js", OLD, OLD + NEW]);
  const repo = flow(
    {
      retry: { attempts: 1 },
      overlap: "merge",
      gates: { test: scripts.map(([, path]) => `node ${path}`).join(" && ") },
      steps: scripts.map(([id]) => writer(id)),
      closeout: { gates: [] },
    },
    {
      files: Object.fromEntries(scripts.map(([, path, before]) => [path, before])),
      script: Object.fromEntries(scripts.map(([id, path, , after]) => [id, { write: { [path]: after } }])),
    },
  );
  const { steps } = await repo.run();
  const allowed = Object.keys(steps).filter((id) => !JSON.stringify(steps[id].error).includes("weaken a check"));
  expect(allowed.map((id) => [id, steps[id].status])).toEqual([
    ["appended", "done"],
    ["inserted", "done"],
  ]);
});
