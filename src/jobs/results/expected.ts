import type { GateResult } from "../../model/job.ts";
import { describeVanished, type ExpectedTests, vanishedTests } from "../../model/test-results.ts";
import { plural } from "../../model/text.ts";

/** A gate's result once its tests have been held against the base's. */
export function heldAgainst({ excused, ran }: ExpectedTests, result: GateResult): GateResult {
  if (!result.verdict || !result.tests) return result;
  const { tests } = result;
  const known = new Set(excused);
  const fresh = tests.failed.filter(({ id }) => !known.has(id));
  const onlyKnown = result.verdict === "fail" && tests.complete && tests.failed.length > 0 && fresh.length === 0;
  if (result.verdict !== "pass" && !onlyKnown) {
    const old = tests.failed.flatMap(({ id }) => (known.has(id) ? [`- ${id}`] : [])).slice(0, 50);
    const note = `\n\nThese fail on the base too, and need no mending:\n${old.join("\n")}`;
    return old.length > 0 ? { ...result, detail: result.detail + note } : result;
  }
  const gone = ran ? vanishedTests(ran, tests) : [];
  if (gone.length > 0)
    return { ...result, verdict: "fail", ...describeVanished(gone), tests: { ...tests, complete: false } };
  if (!onlyKnown) return result;
  return { ...result, verdict: "pass", reason: `only ${plural(tests.failed.length, "known failure")}`, detail: "" };
}
