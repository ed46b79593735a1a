import { expect, test } from "vitest";
import { until } from "../../support/rig.ts";
import { HOLD } from "./rig.mjs";
import { rigFor, succeeded } from "./support.ts";

test("what a job spent on a worker that was lost still counts", async (t) => {
  const workflow = { team: { roles: { reader: {} } }, steps: [{ id: "a", role: "reader", prompt: "Read." }] };
  const script = { steps: { a: { run: `CREW_STEP=a; ${HOLD}`, usage: { usd: 2 } } } };
  const rig = await rigFor(t, workflow, { "script.yaml": script });
  const doomed = await rig.worker("doomed");
  const run = rig.run(["--script", "script.yaml"]);
  await rig.started(1);
  await until(async () => (await rig.status()).usage.usd === 2);
  await doomed.kill();
  await rig.worker("sound");
  await rig.started(2);
  rig.release();
  expect((await succeeded(run)).usage.usd).toBe(4);
});
