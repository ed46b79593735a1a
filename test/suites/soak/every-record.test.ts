import { test } from "vitest";
import { expectRecovery, play } from "../../runs/recovery/scenario.ts";

/** CI takes every nth record. */
const STRIDE = Number(process.env.SOAK_STRIDE ?? 1);

test.each(["after", "torn"])("a run resumes to the same result from every record: %s", async (how) => {
  const reference = await play();
  // After its last record a run has nothing to resume.
  const last = reference.events.length - Number(how === "after");
  let count = 0;
  for (let record = how === "after" ? 1 : Math.ceil(STRIDE / 2); record <= last; record += STRIDE, count++) {
    await expectRecovery(reference, `${record}:${how}`);
  }
  console.log(`interrupted (${how}) at ${count} of ${reference.events.length} records`);
});
