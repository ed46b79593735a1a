import { doubtsIn } from "../../../src/jobs/guard/doubts.ts";
import { weakenedChecks } from "../../../src/jobs/guard/guard.ts";

/** What the guard refuses of a change or, if nothing, what it has the closeout look into. */
export async function faultsOf(input) {
  const refused = await weakenedChecks(input);
  return refused.length > 0 ? refused : doubtsIn({ ...input, checks: input.gates, final: input.after });
}
