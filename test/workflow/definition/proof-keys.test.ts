import { expect, test } from "vitest";
import { loadWorkflow } from "../../../src/service/load/load.ts";
import { EVERY_KEY } from "../../support/every-key.ts";
import { flow } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

const steps = [{ id: "a", run: "true", gates: "g" }];

test("tests, closeout.proof and a gate's locks are loaded", () => {
  const { workflow } = loadWorkflow("all", { cwd: project(EVERY_KEY, { git: false }).dir });
  expect(workflow).toMatchObject({
    tests: ["checks/**"],
    closeout: { proof: false },
    gates: { test: { locks: ["db"] } },
  });
});

test.each([
  ["bad-glob", { tests: "../checks", gates: { g: "true" } }],
  ["needs-isolation", { tests: "checks", gates: { g: "true" }, workspace: { isolation: "none" } }],
  ["unknown-input", { gates: { g: { run: "true", locks: "${{ inputs.db }}" } } }],
  ["gate-kind", { gates: { g: { role: "reader", prompt: "Good?", locks: "db" } } }],
])("lint reports %s in them", async (rule, keys) => {
  const { doc } = await flow({ ...keys, steps }).crew(["lint", "flow.yaml"]);
  expect(doc.diagnostics.filter(({ severity }) => severity === "error")).toMatchObject([{ rule }]);
});

test("--known-failures is stored with the run", async () => {
  const repo = flow({ gates: { g: { run: "true", baseline: true } }, steps });
  const { doc } = await repo.run(["--known-failures"]);
  expect(JSON.parse(repo.read(`.git/crew/runs/${doc.run}/run.json`)).options.knownFailures).toBe(true);
});
