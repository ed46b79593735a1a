import { expect, test } from "vitest";
import { project } from "../../support/project.ts";
import { until } from "../../support/rig.ts";

const team = { agents: { it: { provider: "claude" } }, roles: { reader: { agent: "it" } } };
const steps = [{ id: "a", role: "reader", prompt: "Read.", retry: { attempts: 1 } }];
const started = { type: "stream_event", event: { type: "message_start", message: { usage: { input_tokens: 700 } } } };
const result = { type: "result", is_error: false, result: "Done.", total_cost_usd: 2 };
/** Spends, then waits. When interrupted it gives its cost, in an event that looks like success. */
const claude = `#!/bin/sh
last='${JSON.stringify(result)}'
trap 'echo "$last"; exit 0' INT
echo '${JSON.stringify(started)}'
while :; do sleep 0.05; done
`;

test("what an agent spent before crew was killed counts against the budget of the resumed run", async () => {
  const p = project({ "w.yaml": { name: "w", team, steps, budget: { tokens: 500 } }, "../bin/claude": claude });
  const run = p.start(["run", "w.yaml"]);
  await until(async () => /"inputTokens": ?700/.test((await p.crew(["status", "--json"])).stdout));
  run.child.kill("SIGKILL");
  await run.done;
  const { code, json } = await p.crew(["resume", "--json"]);
  expect(code).toBe(3);
  expect(json.usage.inputTokens).toBe(700);
});

test("the last words of an agent that timed out give its cost, and no result", async () => {
  const p = project({ "w.yaml": { name: "w", team, steps, timeout: "1s" }, "../bin/claude": claude });
  const { code, json } = await p.crew(["run", "w.yaml", "--json"]);
  expect(code).toBe(1);
  expect(json.steps[0].error).toContain("timed out");
  expect(json.usage).toEqual({ inputTokens: 700, outputTokens: 0, usd: 2 });
});
