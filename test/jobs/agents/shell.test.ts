import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

test.each([
  ["sandboxed", false],
  [true, true],
])("without the sandbox, `shell: %s` gives a shell: %s", async (shell, given) => {
  const team = { roles: { builder: { agent: "pi", access: "write", shell } } };
  const steps = [{ id: "a", role: "builder", prompt: "Do it.", retry: { attempts: 1 } }];
  const p = project({ "w.yaml": { name: "w", team, steps } });
  p.write({ "../bin/pi": `#!/bin/sh\necho "$@" > ${p.top}/args\ncat > ${p.top}/prompt\n` });
  await p.crew(["run", "w.yaml"]);
  expect(p.read("../args").includes(",bash")).toBe(given);
  const prompt = p.read("../prompt");
  expect([prompt.includes("Run only the tests"), prompt.includes("fileOperations")]).toEqual([given, !given]);
  expect(prompt).not.toMatch(/sandbox/i);
});
