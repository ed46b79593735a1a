import type { Team } from "../../model/team.ts";
import type { Step } from "../../model/workflow.ts";

/** A step's `writes` as templates: its own, else everything for a `write` role, else nothing. */
export function declaredWrites(step: Step, team: Team | undefined): string[] {
  if (step.writes) return step.writes;
  return step.kind === "agent" && team?.roles[step.role]?.access === "write" ? ["**"] : [];
}
