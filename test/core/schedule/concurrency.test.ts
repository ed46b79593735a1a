import { expect, test } from "vitest";
import { calls, IN_PLACE, peak, shell } from "../../support/calls.ts";
import { flow, reader, waitFor, writes } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";
import { command } from "../../support/simulated-steps.ts";

test("a parent frees its lock while it waits for a person, even though other steps are running", () => {
  const locked = {
    id: "p",
    locks: "db",
    priority: 1,
    steps: [command("a"), { id: "q", dependsOn: "a", ask: "Go on?" }],
  };
  const steps = [locked, command("slow"), command("other", { locks: "db" })];
  let slowAt = -1;
  const onRest = ({ running }) => {
    slowAt = [...running].findIndex(({ nodes }) => nodes[0].id === "slow");
  };
  const pick = (count) => (slowAt === 0 && count > 1 ? 1 : 0);
  const { events } = simulate({ steps }, { pick, onRest });
  const order = events.flatMap(({ type, step }) => (type === "step-ended" ? step : []));
  expect(order).toEqual(["p/a", "other", "slow"]);
});

test("odd items make children of their own, in the order of priority and under a lock", async () => {
  const mutex = 'mkdir "$OUT/lock"; echo "$CREW_STEP" >> "$OUT/order"; rmdir "$OUT/lock"';
  const steps = [
    { id: "each", forEach: ["a", "a/b", "", "__proto__"], steps: [{ id: "b", run: "echo ${{ item }}" }] },
    { id: "late", locks: "db", run: mutex },
    { id: "early", locks: "db", priority: 1, run: mutex },
    { id: "slow", run: "sleep 60", optional: true },
  ];
  const repo = flow({
    ...IN_PLACE,
    description: "Odd names",
    "x-note": 1,
    timeout: "1s",
    steps: steps.map((step) => (step.id === "slow" ? step : { ...step, timeout: "1m" })),
  });
  const result = await repo.run();
  expect([result.code, result.steps.each.output.map(({ b }) => b)]).toEqual([0, ["a", "a/b", "", "__proto__"]]);
  expect([result.steps["each/a/b~2"].output, result.steps.slow.failure.kind]).toEqual(["a", "timeout"]);
  expect(repo.lines("order")).toEqual(["early", "late"]);
});

test("a step that waits for a person or queues to land holds no slot", async () => {
  const steps = [
    { id: "ask", ask: "Go on?", priority: 2 },
    writes("queued", { priority: 1 }),
    { id: "last", run: 'touch "$OUT/last"' },
  ];
  const repo = flow({ maxConcurrency: 1, gates: { slow: waitFor("last") }, landing: { gates: "slow" }, steps });
  expect((await repo.run()).statuses).toEqual({ ask: "waiting", queued: "done", last: "done" });
});

test("priority starts first, then the longest path, here with a bundled team", async () => {
  const look = (id, more) => reader(id, { role: "reviewer", ...more });
  const steps = [look("short"), look("long"), look("tail", { dependsOn: "long" }), look("urgent", { priority: 1 })];
  const repo = flow({ ...IN_PLACE, team: "default", maxConcurrency: 1, steps }, { script: { "*": "Fine" } });
  expect(calls(repo.journal(await repo.run()))).toEqual(["urgent", "long", "short", "tail"]);

  repo.write({ "flow.yaml": repo.read("flow.yaml").replace("dependsOn", "depends_on") });
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/flow.yaml:\d+.*"dependsOn"/s) });
});

test("a role's, a parent's and an include's maxConcurrency hold side by side", async () => {
  const three = { forEach: [1, 2, 3], run: "true" };
  const steps = [
    reader("role", { forEach: [1, 2, 3] }),
    { id: "each", ...three, maxConcurrency: 2 },
    { id: "list", maxConcurrency: 1, steps: [{ id: "in", ...three }] },
    { id: "uses", uses: { maxConcurrency: 2, steps: [{ id: "in", ...three }] } },
    { id: "lock", ...three, locks: "db" },
    { id: "free", ...three, locks: "db-${{ item }}" },
  ];
  const team = { roles: { reader: { agent: "a", maxConcurrency: 2 } }, agents: { a: shell("echo Fine") } };
  const repo = flow({ ...IN_PLACE, team, maxConcurrency: 20, steps });
  const journal = repo.journal(await repo.run());
  expect([...steps.map(({ id }) => peak(journal, id)), peak(journal)]).toEqual([2, 2, 1, 2, 1, 3, 11]);
});

test("concurrency is the flag's, else the workflow's, else the team's, else 4", async () => {
  const team = { maxConcurrency: 3, roles: { reader: {} } };
  const peakOf = async (more, args) => {
    const repo = flow({ ...IN_PLACE, ...more, steps: [{ id: "a", forEach: [1, 2, 3, 4, 5], run: "true" }] });
    return peak(repo.journal(await repo.run(args)));
  };
  const both = { team, maxConcurrency: 2 };
  const peaks = [peakOf(both, ["--concurrency", "5"]), peakOf(both), peakOf({ team }), peakOf({})];
  expect(await Promise.all(peaks)).toEqual([5, 2, 3, 4]);
});

test("a step starts when its own dependencies allow, not when a wave ends", async () => {
  const steps = [
    { id: "slow", run: waitFor("second") },
    writes("first"),
    { id: "second", dependsOn: "first", run: 'touch "$OUT/second"' },
  ];
  expect((await flow({ steps }).run()).code).toBe(0);
});
