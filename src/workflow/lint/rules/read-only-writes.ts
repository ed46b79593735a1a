import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Subject } from "../subject.ts";

const HINT = "give the role `access: write`, or use one that has it";

export function* readOnlyWrites({ steps, team, workflow, place }: Subject): Iterable<Diagnostic> {
  const onlyReads = (role: string): boolean => team?.roles[role]?.access === "read";
  for (const { step, place: at } of steps) {
    if (step.kind !== "agent" || !step.writes?.length || !onlyReads(step.role)) continue;
    const message = `"${step.id}" has "writes", but its role "${step.role}" is read-only`;
    yield at.key("writes").error("read-only-writes", message, step.plan ? "bound its tasks with plan.writes" : HINT);
  }
  const role = workflow.closeout.repair?.role;
  if (role === undefined || !onlyReads(role)) return;
  yield place
    .at("closeout", "repair", "role")
    .error("read-only-writes", `the repair role "${role}" is read-only`, HINT);
}
