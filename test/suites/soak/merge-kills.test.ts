import { expect, test } from "vitest";
import { expectMerges, killMerge, withOwnWork } from "../../delivery/killed.ts";

test("a merge can be killed after any of its calls of git, and so can its recovery", async () => {
  let call = 1;
  for (; ; call++) {
    const { repo } = await withOwnWork();
    if (!(await killMerge(repo, `call${call} *`, "after"))) break;
    await killMerge(repo, `call${2 + (call % 9)} *`, "after");
    await expectMerges(repo);
  }
  expect(call).toBeGreaterThan(15);
});
