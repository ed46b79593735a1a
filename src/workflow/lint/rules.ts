import type { Diagnostic } from "../../model/diagnostic.ts";
import type { TeamUnit } from "../definition/units.ts";
import { badAgent } from "./rules/bad-agent.ts";
import { badCwd } from "./rules/bad-cwd.ts";
import { badGlob } from "./rules/bad-glob.ts";
import { badInput } from "./rules/bad-input.ts";
import { badPrompt } from "./rules/bad-prompt.ts";
import { badReport } from "./rules/bad-report.ts";
import { badSchema } from "./rules/bad-schema.ts";
import { badTool, badToolOfRole } from "./rules/bad-tool.ts";
import { badUrl } from "./rules/bad-url.ts";
import { badWith } from "./rules/bad-with.ts";
import { cycle } from "./rules/cycle.ts";
import { duplicateId } from "./rules/duplicate-id.ts";
import { duplicateItem } from "./rules/duplicate-item.ts";
import { emptyCommand } from "./rules/empty-command.ts";
import { expressionSyntax } from "./rules/expression-syntax.ts";
import { forbiddenOverlap } from "./rules/forbidden-overlap.ts";
import { gateKind } from "./rules/gate-kind.ts";
import { ignoredInInclude } from "./rules/ignored-in-include.ts";
import { impossible } from "./rules/impossible.ts";
import { landWith } from "./rules/land-with.ts";
import { misplacedKey } from "./rules/misplaced-key.ts";
import { missingDependency } from "./rules/missing-dependency.ts";
import { needsIsolation } from "./rules/needs-isolation.ts";
import { optionalLoop } from "./rules/optional-loop.ts";
import { pastedShell } from "./rules/pasted-shell.ts";
import { protectedWrites } from "./rules/protected-writes.ts";
import { readOnlyWrites } from "./rules/read-only-writes.ts";
import { stepKind } from "./rules/step-kind.ts";
import { unavailableContext } from "./rules/unavailable-context.ts";
import { uncheckedWriter } from "./rules/unchecked-writer.ts";
import { unknownAgent, unknownAgentOfRole } from "./rules/unknown-agent.ts";
import { unknownDependency } from "./rules/unknown-dependency.ts";
import { unknownField } from "./rules/unknown-field.ts";
import { unknownGate } from "./rules/unknown-gate.ts";
import { unknownInput } from "./rules/unknown-input.ts";
import { unknownRole } from "./rules/unknown-role.ts";
import { unknownStep } from "./rules/unknown-step.ts";
import { unreachedStatus } from "./rules/unreached-status.ts";
import { unsafeShell } from "./rules/unsafe-shell.ts";
import { unusedGate } from "./rules/unused-gate.ts";
import { unusedInput } from "./rules/unused-input.ts";
import { unusedRole } from "./rules/unused-role.ts";
import { writesOutsideParent } from "./rules/writes-outside-parent.ts";
import type { Subject } from "./subject.ts";

export const WORKFLOW_RULES: ((subject: Subject) => Iterable<Diagnostic>)[] = [
  stepKind,
  gateKind,
  badPrompt,
  misplacedKey,
  duplicateId,
  duplicateItem,
  unknownDependency,
  cycle,
  unknownRole,
  unknownAgent,
  unknownGate,
  expressionSyntax,
  unknownInput,
  unknownStep,
  missingDependency,
  unavailableContext,
  unknownField,
  impossible,
  badInput,
  badWith,
  badSchema,
  badGlob,
  badCwd,
  badReport,
  badUrl,
  badTool,
  emptyCommand,
  unreachedStatus,
  unsafeShell,
  pastedShell,
  readOnlyWrites,
  writesOutsideParent,
  protectedWrites,
  forbiddenOverlap,
  landWith,
  optionalLoop,
  needsIsolation,
  ignoredInInclude,
  uncheckedWriter,
  unusedInput,
  unusedGate,
  unusedRole,
];

export const TEAM_RULES: ((unit: TeamUnit, providers: string[]) => Iterable<Diagnostic>)[] = [
  badAgent,
  unknownAgentOfRole,
  badToolOfRole,
];
