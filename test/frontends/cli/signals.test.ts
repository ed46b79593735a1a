import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { flow, reader } from "../../support/flow.ts";
import { CREW, project } from "../../support/project.ts";
import { isAlive, rig, until } from "../../support/rig.ts";
import { launch } from "../../support/sandbox.mjs";

const SCRIPT = "/usr/bin/script";

test("no time limit counts the time in which crew is suspended", async () => {
  const r = rig();
  const limit = "5s";
  const p = flow({
    maxConcurrency: 8,
    retry: { attempts: 1 },
    team: { agents: { mine: r.agent }, roles: { reader: { agent: "mine" } } },
    gates: { check: { run: `[ "$CREW_STEP" != gated ] || ${r.command} gate`, timeout: limit } },
    hooks: { afterStep: { run: `[ $CREW_STEP != hooked ] || ${r.command} hook`, timeout: limit } },
    steps: [
      { id: "finished", run: r.command, timeout: limit },
      { id: "running", run: r.command, timeout: limit },
      { id: "quiet", run: r.command, idleTimeout: limit },
      reader("agent", { timeout: limit, idleTimeout: limit }),
      { id: "gated", run: "true", gates: ["check"] },
      { id: "hooked", run: "true" },
    ],
  });
  const run = p.start(["run", "flow.yaml", "--json"]);
  const names = ["finished", "running", "quiet", "agent", "gate", "hook"];
  const [finished, ...others] = await Promise.all(names.map(r.started));
  run.child.kill("SIGSTOP");
  finished.succeed();
  // The limits have to pass.
  await sleep(5200);
  run.child.kill("SIGCONT");
  for (const other of others) other.succeed();
  const { code, stderr } = await run.done;
  expect([code, stderr.match(/timed out|no activity/g)], stderr).toEqual([0, null]);
  expect(r.seen().sort()).toEqual(names.sort());
});

test("run and resume go on after SIGHUP when no stream is a terminal, and SIGTERM stops them", async () => {
  const r = rig();
  const p = flow({ steps: ["a", "b", "c"].map((id) => ({ id, run: r.command })), maxConcurrency: 1 });
  for (const [args, code] of [
    [["run", "flow.yaml"], 130],
    [["resume"], 0],
  ] as const) {
    const run = p.start(args);
    const first = await r.started();
    run.child.kill("SIGHUP");
    first.succeed();
    const second = await r.started();
    if (code === 0) second.succeed();
    else run.child.kill("SIGTERM");
    expect((await run.done).code).toBe(code);
  }
});

test("the dashboard goes on after SIGHUP when no stream is a terminal", async () => {
  const ui = project({ a: "" }).start(["ui", "--port", "0"]);
  await ui.says("Whoever has");
  ui.child.kill("SIGHUP");
  expect((await fetch(new URL(ui.seen.stdout).origin)).status).toBeLessThan(500);
  expect((await ui.kill("SIGTERM")).code).toBe(0);
});

test.runIf(process.platform === "linux" && existsSync(SCRIPT)).each([
  ["exec node CREW", "cancelled"],
  ["exec node CREW >../log 2>&1", "cancelled"],
  ["exec nohup node CREW", "succeeded"],
])("when the terminal of `%s` closes, the run has %s", async (line, status) => {
  const r = rig();
  const p = flow({ steps: [{ id: "a", run: r.command }] });
  const command = `echo $$ >../pid; ${line.replace("CREW", `'${CREW}' run flow.yaml`)}`;
  const terminal = launch([SCRIPT, "-qec", command, "/dev/null"], { cwd: p.dir, env: p.env });
  onTestFinished(async () => void (await terminal.kill()));
  const step = await r.started("a");
  await terminal.kill();
  if (status === "succeeded") step.succeed();
  await until(() => !isAlive(Number(p.read("../pid"))));
  expect([(await p.crew(["status"])).doc.status, isAlive(step.pid)]).toEqual([status, false]);
});
