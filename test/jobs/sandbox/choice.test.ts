// Runs on a machine where the sandbox does not work, whatever this one has.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { localExecutor } from "../../../src/jobs/execute/index.ts";
import { settingsFor } from "../../../src/model/sandbox.ts";
import { findRepository } from "../../../src/system/git/repository.ts";
import { flow, writes } from "../../support/flow.ts";
import { project, scratch } from "../../support/project.ts";

const BARRED = { "../bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1" };

function barred(workflow) {
  const p = flow(workflow);
  p.write(BARRED);
  delete p.env.CREW_SANDBOX;
  return p;
}

test("a run with a gate says once that it was unconfined, and one of commands says nothing", async () => {
  const p = barred({ gates: { check: "test -e a" }, steps: [writes("a", { gates: "check" })] });
  const { code, doc } = await p.run();
  expect([code, doc.confined]).toEqual([0, false]);
  const { stdout, stderr } = await p.start(["run", "flow.yaml"]).done;
  expect((stdout + stderr).match(/unconfined/g)).toHaveLength(1);
  expect((await barred({ steps: [writes("a")] }).run()).doc).not.toHaveProperty("confined");
});

const offline = {
  gates: { check: { run: "true", sandbox: { network: false } } },
  steps: [writes("a", { gates: "check" })],
};

test.each([
  [offline, "", /network: false.*needs the sandbox/],
  [{ steps: [{ id: "inner", uses: offline }] }, "off", /network: false.*CREW_SANDBOX is off/],
  [{ steps: [writes("a")] }, "require", /CREW_SANDBOX is require, but .*(No permissions|needs Linux)/],
  [
    { steps: [writes("a")], workspace: { sandbox: false } },
    "require",
    /require, but the workflow has `sandbox: false`/,
  ],
  [{ steps: [writes("a")] }, "on", /CREW_SANDBOX is "on"/],
])("what needs a sandbox is refused before the run: %#", async (workflow, mode, why) => {
  const p = barred(workflow);
  const { code, stderr } = await p.start(["run", "flow.yaml"], { env: { CREW_SANDBOX: mode } }).done;
  expect([code, stderr]).toEqual([2, expect.stringMatching(why)]);
  expect(existsSync(join(p.dir, ".git/crew/runs"))).toBe(false);
});

test("whoever does the job refuses it too, as a worker must", async () => {
  const p = project();
  const executor = localExecutor({
    root: p.dir,
    repo: findRepository(p.dir, p.env),
    home: p.env.CREW_HOME,
    env: p.env,
  });
  const revision = { commit: p.git("rev-parse", "HEAD"), tree: p.git("rev-parse", "HEAD^{tree}") };
  const job = {
    ...{ kind: "gate", id: 1, run: "r", name: "check", cwd: "", env: {}, secrets: [], timeout: 0 },
    checkout: { revision, setupEnv: {}, keep: [], artifacts: [], sandbox: { write: [], read: [], network: false } },
    action: { kind: "command", script: 'touch "$HOME/ran"', display: "", inconclusive: [] },
  };
  const result = await executor.run(job, { folder: scratch(), signal: new AbortController().signal, activity() {} });
  await executor.close();
  expect(result).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("needs the sandbox") });
  expect(existsSync(join(p.home, "ran"))).toBe(false);
});

test("a gate's settings add to the workspace's", () => {
  const workspace = { write: ["a"], read: [], network: false };
  const gate = { write: ["b"], read: ["c"] };
  expect(settingsFor(workspace, gate)).toEqual({ write: ["a", "b"], read: ["c"], network: false });
  expect(settingsFor(workspace, { ...gate, network: true }).network).toBe(true);
  expect([settingsFor(workspace, false), settingsFor(false), settingsFor(false, gate)]).toEqual([false, false, gate]);
});
