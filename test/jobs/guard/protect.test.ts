import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";

test("writes that come from a step's output unlock nothing, by whatever detour", () => {
  const output = "${{ steps.pick.output }}";
  const inner = { id: "w", run: "true", forEach: ["${{ inputs.file }}"], writes: "${{ item }}" };
  const uses = { name: "part", inputs: { file: { type: "string" } }, steps: [inner] };
  const steps = [
    { id: "pick", run: "true" },
    { id: "env", dependsOn: "pick", run: "true", env: { FILE: output }, writes: "${{ env.FILE }}" },
    { id: "with", dependsOn: "pick", uses, with: { file: output } },
    { id: "literal", forEach: ["steps/check.sh"], run: "true", writes: "${{ item }}" },
  ];
  const authored = [];
  simulate({ steps }, { attempt: (task) => void authored.push(...task.authored) });
  expect(authored).toEqual(["steps/check.sh"]);
});

test("the package script that a gate runs may be edited only by a step that names its file", async () => {
  const scripts = (test) => ({ write: { "package.json": { scripts: { test } } } });
  const repo = flow(
    {
      retry: { attempts: 1 },
      gates: { test: "npm test" },
      steps: [writer("wide"), writer("named", { writes: "package.json" })],
    },
    { script: { "*": scripts("true") }, files: { "package.json": JSON.stringify({ scripts: { test: "false" } }) } },
  );
  const { steps } = await repo.run();
  expect([steps.wide.error, steps.named.status]).toEqual([expect.stringContaining('the script "test"'), "done"]);
});

test("a check cannot be weakened unless the workflow names the file", async () => {
  const files = { "check.sh": "#!/bin/sh\nexit 0\n", "test/b.test.js": "1" };
  const script = {
    script: { write: { "check.sh": "" } },
    definition: { append: { "flow.yaml": "# hello" } },
    named: { delete: "test/b.test.js", append: { "check.sh": "# allowed" } },
  };
  const steps = [
    writer("script"),
    writer("definition"),
    writer("named", { writes: ["check.sh", "test/b.test.js"], gates: "check" }),
  ];
  const result = await flow({ retry: { attempts: 1 }, gates: { check: "./check.sh" }, steps }, { files, script }).run();
  expect(result.statuses).toEqual({
    script: "deadlettered",
    definition: "deadlettered",
    named: "done",
  });
});
