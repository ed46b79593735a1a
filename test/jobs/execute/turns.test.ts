import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { localExecutor } from "../../../src/jobs/execute/index.ts";
import { findRepository } from "../../../src/system/git/repository.ts";
import { flow, waitFor, writes } from "../../support/flow.ts";
import { CREW, project, scratch } from "../../support/project.ts";
import { isAlive, rig, until } from "../../support/rig.ts";

/** Gates go straight to executors here, since only the core ever asks for one alone. */
function site(options) {
  const r = rig();
  const gated = (name, run = `${r.command} ${name}`) => ({
    name,
    workspace: { isolation: "none" },
    gates: { check: { run } },
    steps: [{ id: "a", run: "true", gates: ["check"] }],
  });
  const p = project({ "other.yaml": gated("other") }, options);
  let id = 0;
  const start = (name, more = {}, { root = p.dir, ...machine } = {}) => {
    const repo = findRepository(root, p.env);
    const executor = localExecutor({ root, repo, home: p.env.CREW_HOME, env: p.env, ...machine });
    const script = more.script ?? `${r.command} ${name}`;
    const action = { kind: "command", script, display: name, inconclusive: [], report: false };
    const job = { kind: "gate", id: ++id, run: "r", name, action, cwd: "", env: {}, secrets: [], timeout: 0, ...more };
    const stop = new AbortController();
    const said = [];
    const control = { folder: scratch(), signal: stop.signal, activity: (text) => said.push(text), spent() {} };
    const done = executor.run(job, control).finally(() => executor.close());
    const abort = () => {
      stop.abort();
      return done;
    };
    onTestFinished(async () => void (await abort()));
    return { done, abort, waits: () => until(() => said.find((text) => text.startsWith("waiting"))) };
  };
  return { r, p, start };
}

test("gates share, one that is alone excludes, and nobody overtakes it", async () => {
  const { r, p, start } = site();
  const [a, b] = [start("a"), start("b")];
  const running = [await r.started("a"), await r.started("b")];
  const lone = start("lone", { alone: true });
  expect(await lone.waits()).toBe("waiting to run alone, after a gate");
  const late = start("late");
  expect(await late.waits()).toBe("waiting for a gate that runs alone");
  for (const gate of running) gate.succeed();
  const alone = await r.started("lone");
  expect(r.seen()).not.toContain("late");
  alone.fail();
  (await r.started("late")).succeed();
  const results = await Promise.all([a, b, lone, late].map(({ done }) => done));
  expect(results.map(({ verdict, alone }) => `${verdict} ${alone}`)).toEqual([
    "pass false",
    "pass false",
    "fail true",
    "pass true",
  ]);
  expect(readdirSync(join(p.dir, ".git/crew/turns"))).toEqual([]);
});

test.each([true, false])("a gate that came and went in another process is noticed (git: %s)", async (git) => {
  const { r, p, start } = site({ git });
  const long = start("long");
  const running = await r.started("long");
  const other = p.start(["run", "other.yaml"]);
  await r.started("other");
  await other.kill("SIGINT");
  running.succeed();
  expect(await long.done).toMatchObject({ verdict: "pass", alone: false });
});

test("waiting is no part of the timeout, and can be given up", async () => {
  const { r, start } = site();
  start("first");
  const first = await r.started("first");
  const quitter = start("quitter", { alone: true });
  await quitter.waits();
  const slow = start("slow", { timeout: 1, script: "sleep 600" });
  await slow.waits();
  expect(await quitter.abort()).toMatchObject({ failure: { kind: "interrupted" } });
  expect(await slow.done).toMatchObject({ verdict: "fail", timedOut: true, alone: false });
  expect(r.seen()).toEqual(["first"]);
  first.succeed();
});

test("linked worktrees, other homes and a worker's clones stand in one line, and other repositories do not", async () => {
  const { r, p, start } = site();
  const [linked, clone, stranger] = ["linked", "clone", "stranger"].map((name) => join(p.top, name));
  p.git("worktree", "add", "-q", linked);
  for (const folder of [clone, stranger]) p.git("clone", "-q", ".", folder);
  start("lone", { alone: true }, { cloneOf: "origin" });
  const lone = await r.started("lone");
  const waiting = [
    start("b", { script: "true" }, { root: linked, home: join(p.top, "elsewhere") }),
    start("c", { script: "true" }, { root: clone, cloneOf: "origin" }),
  ];
  for (const gate of waiting) await gate.waits();
  expect(await start("d", { script: "true" }, { root: stranger }).done).toMatchObject({ alone: true });
  lone.succeed();
  for (const gate of waiting) expect((await gate.done).verdict).toBe("pass");
});

test("a dead holder's turn is freed once its command is stopped", async () => {
  const { r, p, start } = site();
  const other = p.start(["run", "other.yaml"]);
  const left = await r.started("other");
  const lone = start("lone", { alone: true });
  expect(await lone.waits()).toContain(`of process ${other.child.pid}`);
  await other.kill();
  const running = await r.started("lone");
  expect(isAlive(left.pid)).toBe(false);
  running.succeed();
  expect(await lone.done).toMatchObject({ verdict: "pass", alone: true });
});

test.each(["", 'env -i PATH="$PATH" HOME="$HOME" '])("a crew inside a gate does not wait for it: %s", async (clean) => {
  const { r, p, start } = site();
  const outer = start("outer", { alone: true, script: `${clean}node ${CREW} run other.yaml; exit $?` });
  (await r.started("other")).succeed();
  expect(await outer.done).toMatchObject({ verdict: "pass", alone: true });
  expect(readdirSync(join(p.dir, ".git/crew/turns"))).toEqual([]);
});

test("two runs at once both pass a gate that needs one port to itself", async () => {
  // The folder stands for the port. Whoever has it first keeps it until the other has found it taken.
  const run = `mkdir "$OUT/port" || { touch "$OUT/clash"; exit 1; }; ${waitFor("clash")}; rmdir "$OUT/port"`;
  const f = flow({ gates: { suite: { run } }, steps: [writes("a", { gates: ["suite"] })] });
  for (const { code, steps } of await Promise.all([f.run(), f.run()])) expect([code, steps.a.attempts]).toEqual([0, 1]);
});
