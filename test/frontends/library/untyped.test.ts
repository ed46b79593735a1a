// What a program without types may pass to the library, and what a hook gets from a run.
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { project, ROOT } from "../../support/project.ts";

const { run } = createRequire(`${ROOT}/`)("crew");
const workspace = { isolation: "none" };

test("a value of the wrong type approves nothing and sets no budget", async () => {
  const { dir: cwd, env } = project({ "w.yaml": { workspace, approval: "plan", steps: [{ id: "a", run: "true" }] } });
  await expect(run("w.yaml", { cwd, env, approve: "false" })).rejects.toThrow('"approve" must be true or false');
  const active = await run("w.yaml", { cwd, env });
  await active.result;
  await expect(active.steer({ kind: "resume", usd: -1 })).rejects.toThrow('"usd" must be a number above 0');
  await expect(active.steer({ kind: "reject", hash: 7 })).rejects.toThrow('"hash" must be a string');
  await expect(active.steer({ kind: "answer", text: "yes" })).rejects.toThrow('needs a "step"');
});

test("afterRun gets the outputs as crew status shows them", async () => {
  const outputs = { key: "${{ env.API_TOKEN }}" };
  const hooks = { afterRun: "cat > ../event" };
  const p = project({ "w.yaml": { workspace, outputs, hooks, steps: [{ id: "a", run: "true" }] } });
  await p.crew(["run", "w.yaml"], { env: { API_TOKEN: "sk-9f8e7d6c5b4a" } });
  expect(JSON.parse(p.read("../event")).outputs).toEqual({ key: "«secret:API_TOKEN»" });
});
