import { expect, test } from "vitest";
import { rigged } from "./support.ts";

test("a deadletter entry has its evidence, and shows as resolved after a retry", async () => {
  const steps = [
    { id: "api", role: "builder", prompt: "Add the route", retry: { attempts: 1 } },
    { id: "after", dependsOn: ["api"], run: "true" },
  ];
  const p = rigged(() => ({ steps }), { git: true });
  const run = p.run();
  (await p.r.started("api")).sh("echo draft > route.js; echo it broke >&2; exit 1");
  const { json: failed } = await run.done;

  const { entries, blocked } = (await p.crew(["deadletter", "--json"])).json;
  expect(blocked).toMatchObject([{ step: "after" }]);
  expect(entries).toMatchObject([
    {
      step: "api",
      resolved: false,
      cause: { kind: "crash" },
      attempts: 1,
      prompt: expect.stringContaining("Add the route"),
      retry: `crew retry ${failed.run} api`,
    },
  ]);
  expect(p.read(entries[0].log)).toContain("it broke");
  expect(p.git("show", `${entries[0].ref}:route.js`)).toBe("draft");

  expect(await p.crew(["retry", "apy"])).toMatchObject({ code: 2, stderr: expect.stringContaining('mean "api"') });
  const retried = p.start(["retry", "api"]);
  (await p.r.started("api")).sh("echo final > route.js; echo done; exit 0");
  expect((await retried.done).code).toBe(0);
  expect((await p.crew(["deadletter"])).stdout).toContain("api resolved, now done");
});

test("logs have a heading for each attempt and gate, and can be narrowed", async () => {
  const p = rigged(() => ({
    gates: { check: "echo judged; test -e second" },
    steps: [
      { id: "a", role: "builder", prompt: "Make it so", gates: ["check"] },
      { id: "big", run: "{ yes 'é line' || true; } | head -n 50000 >&2; printf '\\033[31mred\\033[0m \\b\\n' >&2" },
    ],
  }));
  const run = p.run();
  (await p.r.started("a")).succeed("first try");
  (await p.r.started("a")).sh("touch second; echo second try; exit 0");
  expect((await run.done).code).toBe(0);
  const logs = async (...args) => (await p.crew(["logs", ...args])).stdout;

  const second = await logs("a", "--attempt", "2");
  expect(second).toMatch(/^── a, attempt 2.*\nsecond try\n\n── gate check on a, attempt 2, pass.*\njudged\n$/);
  expect(await logs("a", "--prompt")).toContain("Make it so");
  expect((await logs("big")).replace(/.*\n/, "")).toBe(`${"é line\n".repeat(50000)}red \\u0008\n`);
  expect(JSON.parse(await logs("check", "--json")).logs).toMatchObject([
    { gate: "check", attempt: 1, outcome: "fail", text: "judged\n" },
    { gate: "check", attempt: 1, outcome: "fail", text: "judged\n" },
    { gate: "check", attempt: 2, outcome: "pass", text: "judged\n" },
  ]);
});

test("runs lists what each run needs, keeps up with it, and survives a damaged one", async () => {
  const p = rigged(() => ({ goal: "Pick a colour", steps: [{ id: "q", ask: "Which?" }] }));
  const [older, newer] = [(await p.run().done).json.run, (await p.run().done).json.run];
  const runs = async () => (await p.crew(["runs", "--json"])).json.runs;
  const waiting = { status: "waiting", goal: "Pick a colour", needs: ["answer"], counts: { waiting: 1 } };
  expect(await runs()).toMatchObject([
    { run: newer, ...waiting },
    { run: older, ...waiting },
  ]);

  await p.crew(["answer", newer, "q", "red"]);
  p.write({ [`.crew/runs/${older}/journal.jsonl`]: "not\na journal\n" });
  expect(await runs()).toMatchObject([{ status: "succeeded", needs: [] }, { status: "unreadable" }]);
  expect((await p.crew(["runs"])).stdout).toMatch(/succeeded +w +1\/1 .*Pick a colour\n.*unreadable/);
  expect(await p.crew(["status"])).toMatchObject({ code: 0, stdout: expect.stringContaining("✔ q  done") });
});
