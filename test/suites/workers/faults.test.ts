import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, until } from "../../support/rig.ts";
import { HOLD } from "./rig.mjs";
import { rigFor, runFile, stepOf, succeeded, writer } from "./support.ts";

const places = (rig) => rig.starts().map(({ step, worker }) => `${step} ${worker}`);

/** Its one step is let go by the name of the worker that does it. */
async function withFrozenWorker(t) {
  const rig = await rigFor(t, { steps: [{ ...writer("a"), run: `CREW_STEP=$WORKER; ${writer("a").run}` }] });
  const slow = await rig.worker("slow");
  const run = rig.run();
  const [{ pid }] = await rig.started(1);
  slow.child.kill("SIGSTOP");
  return { rig, slow, run, pid };
}

describe.concurrent("a worker's faults", () => {
  test("ten writers land exactly once, in one attempt each, though a worker is killed", async (t) => {
    const ids = Array.from({ length: 10 }, (_, index) => `s${index}`);
    const rig = await rigFor(t, { steps: ids.map((id) => writer(id, { retry: { attempts: 1 } })) });
    const doomed = await rig.worker("doomed", { concurrency: 2 });
    await rig.worker("sound", { concurrency: 2 });
    const run = rig.run(["--concurrency", "10"]);
    const cut = (await rig.started(4)).filter(({ worker }) => worker === "doomed");
    expect(cut).toHaveLength(2);
    await doomed.kill();
    await until(() => !cut.some(({ pid }) => isAlive(pid)));
    rig.release();

    const view = await succeeded(run);
    expect(view.steps.map(({ status, attempts }) => [status, attempts])).toEqual(ids.map(() => ["done", 1]));
    expect(rig.git("log", "--format=%s", `main..${view.branch}`).split("\n").sort()).toEqual(ids);
    for (const id of ids) expect(rig.git("show", `${view.branch}:${id}.txt`)).toBe("sound");
    expect(rig.starts()).toHaveLength(12);
    expect(view.notices.join()).toContain("Worker doomed has been silent for 15 seconds");
  });

  test("the late result of a worker that was given up on is ignored", async (t) => {
    const { rig, slow, run, pid } = await withFrozenWorker(t);
    rig.release("slow");
    await rig.worker("other");
    await rig.started(2);
    slow.child.kill("SIGCONT");
    await slow.says("the run had given up on this worker");
    expect(isAlive(pid)).toBe(false);
    expect(stepOf(await rig.status(), "a")).toMatchObject({ status: "running", worker: "other" });
    rig.release();
    const view = await succeeded(run);
    expect(rig.git("show", `${view.branch}:a.txt`)).toBe("other");
    expect(runFile(rig, view, "logs/1.log")).toMatch(/\[crew: worker slow has been silent.*\]\nworking on other\n$/);
  });

  test("a worker that wakes after the run is over stops its job and leaves nothing on the remote", async (t) => {
    const { rig, slow, run, pid } = await withFrozenWorker(t);
    rig.release("other");
    await rig.worker("other");
    await succeeded(run);
    slow.child.kill("SIGCONT");
    await slow.says("the run had given up on this worker");
    expect(isAlive(pid)).toBe(false);
    expect(rig.remoteRefs()).toEqual(["refs/heads/main"]);
  });

  test("a job that loses one worker after another fails in the end", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a")] });
    const run = rig.run(["--wait"]);
    for (let count = 1; count <= 5; count++) {
      const worker = await rig.worker("unlucky");
      await rig.started(count);
      worker.child.kill("SIGINT");
      await worker.says("draining");
      await worker.kill("SIGINT");
    }
    expect(stepOf((await run.done).json, "a").failure.message).toContain("it lost 5 workers in a row");
  });

  test("SIGTERM lets a worker finish its job and take no other; a second gives the job back", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a"), writer("b", { dependsOn: ["a"] })] });
    const first = await rig.worker("first", { concurrency: 2 });
    const run = rig.run();
    await rig.started(1);
    first.child.kill("SIGTERM");
    await first.says("draining");
    rig.release("a");
    expect((await first.done).code).toBe(0);

    const second = await rig.worker("second");
    const [, { pid }] = await rig.started(2);
    second.child.kill("SIGTERM");
    await second.says("draining");
    expect((await second.kill("SIGTERM")).code).toBe(0);
    expect(isAlive(pid)).toBe(false);
    await run.says("gave its job back");
    rig.release();
    await rig.worker("third");
    expect(stepOf(await succeeded(run), "b").attempts).toBe(1);
    expect(places(rig)).toEqual(["a first", "b second", "b third"]);
  });
});

describe.concurrent("a run's faults", () => {
  test("a resumed run collects what finished meanwhile, takes up what still runs, and offers what waited", async (t) => {
    const rig = await rigFor(t, {
      steps: ["a", "b", "c"].map((id) => writer(id, { run: `${writer(id).run}; echo end` })),
    });
    const workers = { one: await rig.worker("one"), two: await rig.worker("two") };
    const run = rig.run();
    const [early, late] = await rig.started(2);
    await run.kill();
    rig.release(early.step);
    await workers[early.worker].says("the result is left in Redis");
    await workers[early.worker].kill("SIGTERM");

    const resumed = rig.start(["resume", "--json"]);
    await until(async () => stepOf(await rig.status(), early.step).status === "done");
    expect(isAlive(late.pid)).toBe(true);
    rig.release();
    const view = await succeeded(resumed);
    expect(
      rig
        .starts()
        .map(({ step }) => step)
        .sort(),
    ).toEqual(["a", "b", "c"]);
    for (const { step, worker } of rig.starts()) {
      expect(rig.git("show", `${view.branch}:${step}.txt`)).toBe(worker);
      expect(runFile(rig, view, `logs/${"abc".indexOf(step) + 1}.log`)).toBe(`working on ${worker}\nend\n`);
    }
    expect(resumed.seen.stderr).not.toContain("interrupted");
    expect(rig.remoteRefs()).toEqual(["refs/heads/main"]);
  });

  test("a Redis that restarts empty repeats nothing, done, running or waiting", async (t) => {
    const rig = await rigFor(t, {
      steps: [writer("a"), writer("b", { dependsOn: ["a"] }), writer("c", { dependsOn: ["a"] })],
    });
    const worker = await rig.worker("one");
    const run = rig.run();
    rig.release("a");
    await rig.started(2);
    await rig.stopRedis();
    rig.release();
    await run.says("cannot be reached");
    await worker.says("cannot be reached");
    await rig.startRedis();
    const view = await succeeded(run);
    expect(places(rig).sort()).toEqual(["a one", "b one", "c one"]);
    expect(rig.git("rev-list", "--count", `main..${view.branch}`)).toBe("3");

    await rig.stopRedis();
    expect((await worker.kill("SIGTERM")).code).toBe(0);
    for (const { code, stderr } of [await rig.run().done, await rig.crew(["worker", "--queue", rig.url])]) {
      expect(code).toBe(2);
      expect(stderr).toContain(`Redis at ${rig.url} cannot be reached`);
    }
  });

  test("a remote that refuses the run's push stops it, and one that refuses a worker's loses no edit", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a")] });
    const worker = await rig.worker("one");
    const refuse = () => rig.write({ "hooks/pre-receive": "#!/bin/sh\necho not today; exit 1\n" }, rig.remote);
    refuse();
    const stopped = await rig.run().done;
    expect(stopped.code).toBe(1);
    expect(stopped.stderr).toMatch(/could not push to the remote "origin".*not today/);

    rmSync(join(rig.remote, "hooks/pre-receive"));
    const resumed = rig.start(["resume", "--json"]);
    await rig.started(1);
    refuse();
    rig.release();
    const [, kept] = /kept under (\S+)/.exec(stepOf((await resumed.done).json, "a").failure.message);
    expect(rig.gitIn(worker.dir, "show", `${kept}1-a:a.txt`)).toBe("one");
  });
});

describe.concurrent("stopping a remote attempt", () => {
  test("cancel stops it and keeps its edits, and calls off what waits", async (t) => {
    const steps = ["a", "b"].map((id) => ({ id, run: `echo half > ${id}; ${HOLD}`, writes: [id] }));
    const rig = await rigFor(t, { steps });
    await rig.worker("one");
    const run = rig.run();
    const [{ step, pid }] = await rig.started(1);
    await rig.crew(["cancel"]);
    const { code, json } = await run.done;
    expect(code).toBe(130);
    expect(isAlive(pid)).toBe(false);
    expect(rig.starts()).toHaveLength(1);
    const ref = rig.git("for-each-ref", "--format=%(refname)", `refs/crew/${json.run}/*-${step}`);
    expect(rig.git("show", `${ref}:${step}`)).toBe("half");
  });

  test("cancel reaches it also when the run's process has died", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a")] });
    await rig.worker("one");
    const run = rig.run();
    const [{ pid }] = await rig.started(1);
    await run.kill();
    expect((await rig.crew(["cancel"])).code).toBe(0);
    expect(isAlive(pid)).toBe(false);
    expect((await rig.status()).status).toBe("cancelled");
  });

  test("a timeout stops it", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a", { timeout: "2s" })] });
    await rig.worker("one");
    expect(stepOf((await rig.run().done).json, "a").failure.kind).toBe("timeout");
    expect(isAlive(rig.starts()[0].pid)).toBe(false);
  });

  test("what it spends counts against the budget, and its agent is told what is left", async (t) => {
    const ask = (id, dependsOn) => ({ id, role: "r", prompt: "Look.", dependsOn });
    const rig = await rigFor(
      t,
      { team: "t.yaml", budget: { usd: 5 }, steps: [ask("a", []), ask("b", ["a"]), ask("c", ["b"])] },
      {
        "t.yaml": { name: "t", roles: { r: { agent: "claude", access: "read" } } },
        "tools/claude": `#!/bin/sh
echo "$@" | grep -o 'max-budget-usd [0-9.]*' >> "$BOARD/limits"
echo '${JSON.stringify({ type: "result", subtype: "success", total_cost_usd: 3, result: '{"status":"done","summary":"Seen."}' })}'`,
      },
    );
    await rig.worker("one", { env: { PATH: `${rig.dir}/tools:${rig.env.PATH}` } });
    const { json } = await rig.run().done;
    expect(json.usage.usd).toBe(6);
    expect(stepOf(json, "c").attempts).toBe(0);
    expect(
      readFileSync(join(rig.top, "board/limits"), "utf8")
        .match(/[\d.]+/g)
        .map(Number),
    ).toEqual([5, 2]);
  });
});
