// One run with a plan, an approval, a coalesced group, a repaired gate, a bisected batch and a closeout repair.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { flow, reader, writer } from "../../support/flow.ts";

const task = (id, dependsOn = []) => ({ id, role: "writer", prompt: id, writes: [`src/${id}*`], dependsOn });
const CALLED = { run: 'echo {{id}} >> "$OUT/calls"' };

const WORKFLOW = {
  approval: "plan",
  maxConcurrency: 1,
  coalesce: { maxTasks: 3 },
  gates: { unit: "! test -f src/a-broken", suite: "! test -f fan/2-clash", final: "test -f finished" },
  landing: { gates: "suite" },
  closeout: { gates: "final", repair: { role: "writer", rounds: 1 } },
  steps: [
    reader("plan", { plan: { roles: "writer", gates: "unit" } }),
    writer("fan", { dependsOn: "plan", forEach: [1, 2, 3], writes: "fan/${{ item }}*" }),
    { id: "count", dependsOn: "fan", run: 'echo count >> "$OUT/calls"; ls fan >> list', writes: "list" },
  ],
};

// Appending shows any attempt that is done twice on the same files.
const SCRIPT = {
  plan: { ...CALLED, output: { tasks: [task("a"), task("b", ["a"])] } },
  "plan/a": [
    { ...CALLED, append: { "src/a": "one\n", "src/a-broken": "" } },
    { ...CALLED, append: { "src/a": "two\n" }, delete: "src/a-broken" },
  ],
  "plan/b": { ...CALLED, append: { "src/b": "b\n" } },
  "fan/2": [
    { ...CALLED, append: { "fan/2": "2\n", "fan/2-clash": "" } },
    { ...CALLED, delete: "fan/2-clash" },
  ],
  "fan/*": { ...CALLED, append: { "{{id}}": "{{name}}\n" } },
  "repair-1": { ...CALLED, append: { finished: "yes\n" } },
};

/** Takes the run to its end, stopping crew once on the way if `interrupt` says where and how. */
export async function play(interrupt) {
  const repo = flow(WORKFLOW, { script: SCRIPT });
  let env = interrupt
    ? { INTERRUPT: interrupt, NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "interrupt.cjs"))}` }
    : {};
  let crash;
  let result = await repo.run([], { env });
  for (let commands = 0; result.code !== 0; commands++) {
    expect(commands, result.stderr).toBeLessThan(3);
    if (result.code !== 3) {
      expect(crash, result.stderr).toBeUndefined();
      const status = await repo.crew(["status"]);
      expect(status.code, status.stderr).toBe(0);
      crash = { ...status, stderr: result.stderr, calls: repo.lines("calls").length };
      env = {};
    }
    result = await repo.crew([result.code === 3 ? "approve-plan" : "resume"], { env });
  }
  expect(readdirSync(`${repo.dir}/.git/crew/runs`)).toHaveLength(1);
  const commits = repo.git(
    "log",
    "--format=%(trailers:key=Crew-Step,valueonly)",
    `${result.doc.base}..${result.doc.branch}`,
  );
  return {
    crash,
    events: repo.journal(result),
    calledAfterCrash: repo.lines("calls").slice(crash?.calls),
    outcome: {
      verdict: result.doc.goal.verdict,
      tree: repo.git("rev-parse", `${result.doc.branch}^{tree}`),
      commits: commits.split("\n").filter(Boolean).sort(),
      attempts: result.doc.steps.map(({ id, attempts }) => [id, attempts]),
    },
  };
}

export async function expectRecovery(reference, interrupt) {
  const { crash, outcome, calledAfterCrash } = await play(interrupt);
  expect(crash, `nothing was interrupted at ${interrupt}`).toBeDefined();
  expect(outcome, interrupt).toEqual(reference.outcome);
  expect(
    calledAfterCrash.filter((id) => crash.statuses[id] === "done"),
    interrupt,
  ).toEqual([]);
  return crash;
}
