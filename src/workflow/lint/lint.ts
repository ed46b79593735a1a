import type { Diagnostic } from "../../model/diagnostic.ts";
import { extentFault } from "../definition/extent.ts";
import type { TeamUnit, WorkflowUnit } from "../definition/units.ts";
import { TEAM_RULES, WORKFLOW_RULES } from "./rules.ts";
import { type Setting, Subject } from "./subject.ts";
import { taintedInputs, taintedVariables } from "./trust.ts";

/** Applies every rule to a workflow and to all that it includes. */
export function lintWorkflow(root: WorkflowUnit): Diagnostic[] {
  const tooLarge = extentFault(root);
  if (tooLarge) return [tooLarge];
  const diagnostics: Diagnostic[] = [];
  const seen = new Map<WorkflowUnit, Setting[]>();

  function visit(unit: WorkflowUnit, outer: Setting): void {
    const team = unit.written.team === undefined ? outer.team : (unit.team?.team ?? "unreadable");
    const earlier = seen.get(unit) ?? [];
    const overlap = unit.workflow.overlap.declared ? unit.workflow.overlap : outer.overlap;
    const same = (each: Setting): boolean =>
      each.team === team && each.overlap === overlap && distrusted(each) === distrusted(outer);
    if (earlier.some(same)) return;
    const setting = { ...outer, team, overlap };
    seen.set(unit, [...earlier, setting]);
    const subject = new Subject(unit, setting);
    for (const rule of WORKFLOW_RULES) for (const diagnostic of rule(subject)) diagnostics.push(diagnostic);
    for (const stepUnit of subject.steps) {
      const { step, included } = stepUnit;
      if (!included || step.kind !== "uses") continue;
      const untrustedInputs = taintedInputs(subject, stepUnit, step.with);
      visit(included, { ...setting, untrustedInputs, untrustedEnv: taintedVariables(subject, stepUnit) });
    }
  }

  visit(root, {
    root: root.workflow,
    overlap: root.workflow.overlap,
    team: undefined,
    untrustedInputs: new Map(),
    untrustedEnv: new Map(),
  });
  return diagnostics;
}

function distrusted({ untrustedInputs, untrustedEnv }: Setting): string {
  return `${[...untrustedInputs]} ${[...untrustedEnv]}`;
}

/** `providers` are those registered beside the built-in ones. */
export function lintTeam(unit: TeamUnit, providers: string[]): Diagnostic[] {
  return TEAM_RULES.flatMap((rule) => [...rule(unit, providers)]);
}

/** By file in the order first met, then by position, and each fault once however many ways lead to it. */
export function inOrder(diagnostics: Diagnostic[]): Diagnostic[] {
  const unique = new Map(diagnostics.map((each) => [`${each.file}:${each.line}:${each.column}:${each.message}`, each]));
  const files = new Map([...new Set(diagnostics.map(({ file }) => file))].map((file, index) => [file, index]));
  const rank = ({ file }: Diagnostic): number => files.get(file) ?? 0;
  return [...unique.values()].sort((a, b) => rank(a) - rank(b) || a.line - b.line || a.column - b.column);
}

export function hasErrors(diagnostics: Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}
