import { expect, test } from "vitest";
import { flow, reader } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";
import { command, team } from "../../support/simulated-steps.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const agentStarts = (repo, result) =>
  repo.journal(result).filter(({ type, agent }) => type === "attempt-started" && agent);

test("an agent gate waits out an overloaded provider, as a step does", () => {
  let calls = 0;
  const definition = {
    team,
    gates: { review: { role: "reader", prompt: "Judge" } },
    steps: [command("a", { gates: "review" })],
  };
  const gate = () => ++calls > 5 || { failure: { kind: "overload", message: "busy" } };
  expect(simulate(definition, { gate }).view.status).toBe("succeeded");
  expect(simulate(definition, { gate: () => ({ failure: { kind: "overload", message: "busy" } }) }).statuses.a).toBe(
    "blocked",
  );
});

test("a bad key fails once for all steps; a usage limit parks them and spends nothing", async () => {
  const steps = [reader("all", { forEach: numbers(3) })];
  const locked = flow(
    { maxConcurrency: 1, steps },
    { script: { "all/*": { fail: { kind: "auth", message: "Invalid key" } } } },
  );
  const refused = await locked.run();
  expect([refused.code, agentStarts(locked, refused).length, refused.steps["all/3"].error]).toEqual([
    1,
    1,
    "Invalid key",
  ]);

  const limited = { "all/1": [{ fail: { kind: "quota", retryAfter: "200ms" } }, "Fine"], "all/*": "Fine" };
  const parked = await flow({ retry: { attempts: 1, backoff: "1ms" }, steps }, { script: limited }).run();
  expect([parked.code, parked.steps["all/1"].attempts]).toEqual([0, 1]);

  const broke = flow({ steps: [reader("a")] }, { script: { a: [{ fail: { kind: "quota" } }, "Fine"] } });
  expect((await broke.run()).code).toBe(3);
  expect((await broke.crew(["resume"])).code).toBe(0);
});
