import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test("a planned task may edit the script that a gate runs only if the workflow names it", async () => {
  const task = { id: "more", role: "builder", prompt: "Add a test.", writes: ["test.sh"] };
  const steps = {
    plan: { output: { tasks: [task] } },
    "plan/more": { write: { "test.sh": "true\ntrue\n" } },
    review: { output: { pass: true } },
  };
  const repo = project({ "test.sh": "true\n", "../script.yaml": { steps } });
  const args = "run implement -i goal=More --approve --json --script ../script.yaml".split(" ");
  const run = (...more) => repo.crew([...args, "-i", "test=sh test.sh", ...more]);
  const [refused, allowed] = await Promise.all([run(), run("-i", "allow=test.sh")]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("-i allow=FILE")]);
  expect([allowed.code, JSON.parse(allowed.stdout).goal.verdict]).toEqual([0, "achieved"]);
});
