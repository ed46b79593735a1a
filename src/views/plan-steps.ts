// Expands a workflow as far as its text and inputs allow, running nothing.

import { filtersItems, renderGlobs } from "../core/expansion.ts";
import {
  analyse,
  type Context,
  condition,
  ExpressionError,
  isTemplate,
  renderText,
  renderValue,
} from "../definition/expression/index.ts";
import { bindInputs } from "../definition/inputs.ts";
import { NO_RUN } from "../definition/no-run.ts";
import { UserError } from "../model/errors.ts";
import type { Json, JsonObject } from "../model/json.ts";
import { MAX_STEPS } from "../model/limits.ts";
import type { Team } from "../model/team.ts";
import { oneLine } from "../model/text.ts";
import type { Step, StepOptions, Workflow } from "../model/workflow.ts";
import { childKeys } from "../plan/children.ts";
import { declaredWrites } from "../plan/writes.ts";

export interface PlanStep {
  id: string;
  kind: Step["kind"] | "forEach";
  parent: string | null;
  /** Its siblings that it waits for. It also waits for whatever its parent does. */
  dependsOn: string[];
  role?: string;
  /** Those of its globs that are known now. */
  writes: string[];
  /** Its `when` is false whatever happens. */
  skipped: boolean;
  /** The keys that only a run can settle. */
  atRunTime: ("when" | "forEach" | "plan" | "loop" | "writes")[];
}

export interface Expanded {
  step: PlanStep;
  children: string[];
  /** Steps with equal keys may share an agent process. */
  sharing?: { key: string; bytes: number; slots: number; maxTasks: number; maxBytes: number };
}

interface KnownWrites {
  globs: string[];
  complete: boolean;
}

interface Scope {
  workflow: Workflow;
  team: Team | undefined;
  inputs: JsonObject;
  unknownInputs: Set<string>;
  item?: Json;
  writes?: KnownWrites;
  coalesce: Workflow["coalesce"];
  inherited: Pick<StepOptions, "agent" | "env" | "cwd" | "coalesce" | "locks">;
  limit: number;
}

/** Parents come before their children. A required input that is null counts as not known yet. */
export function expandSteps(workflow: Workflow, inputs: JsonObject): Expanded[] {
  const unknown = Object.keys(workflow.inputs).filter(
    (name) => workflow.inputs[name]?.required && inputs[name] === null,
  );
  const scope = {
    workflow,
    team: workflow.team,
    inputs,
    unknownInputs: new Set(unknown),
    coalesce: workflow.coalesce,
    inherited: {},
    limit: Infinity,
  };
  const all: Expanded[] = [];
  for (const step of workflow.steps) add(all, step, null, scope);
  return all;
}

function add(all: Expanded[], step: Step, parent: string | null, scope: Scope): string {
  if (all.length >= MAX_STEPS) {
    throw new UserError(
      `the workflow expands past the limit of ${MAX_STEPS.toLocaleString("en")} steps`,
      "split it into several runs",
    );
  }
  const prefix = parent === null ? "" : `${parent}/`;
  const id = prefix + step.id;
  const kind = step.forEach === undefined ? step.kind : "forEach";
  const dependsOn = step.dependsOn.map((name) => prefix + name);
  const role = step.kind === "agent" ? step.role : undefined;
  const entry: Expanded = {
    step: { id, kind, parent, dependsOn, role, writes: [], skipped: false, atRunTime: [] },
    children: [],
  };
  all.push(entry);
  const children = inStep(id, () => settle(entry, step, scope));
  entry.children = children.map(([child, inner]) => add(all, child, id, inner));
  return id;
}

/** Fills in what is known of a step, and gives its children. */
function settle(entry: Expanded, step: Step, outer: Scope): [Step, Scope][] {
  const { atRunTime } = entry.step;
  const { when, forEach } = step;
  const perItem = filtersItems(step);
  if (when !== undefined && !perItem) {
    if (typeof when === "string" && !isKnown(when, outer, true)) atRunTime.push("when");
    else entry.step.skipped = !condition(when, contextOf(outer));
    if (entry.step.skipped) return [];
  }
  if (step.loop) atRunTime.push("loop");
  const scope = inside(step, outer);
  if (forEach !== undefined && isKnown(forEach, outer)) {
    const items = renderValue(forEach, contextOf(outer)) ?? [];
    if (!Array.isArray(items)) throw new UserError("forEach does not give a list", "wrap JSON text in fromJSON()");
    const each = { ...step, dependsOn: [], forEach: undefined, loop: undefined, when: perItem ? when : undefined };
    return childKeys(items).map((id, index) => [
      { ...each, id },
      { ...scope, item: items[index] },
    ]);
  }
  const { globs, complete } = writesOf(step, forEach === undefined ? outer : { ...outer, item: undefined });
  if (forEach !== undefined) atRunTime.push("forEach");
  else if (step.kind === "steps" || step.kind === "uses") {
    const bounded = step.writes ? { ...scope, writes: { globs, complete } } : scope;
    const inner = step.kind === "uses" ? included(step, bounded) : bounded;
    return (step.kind === "uses" ? step.workflow : step).steps.map((child) => [child, inner]);
  }
  if (step.kind === "agent" && step.plan) atRunTime.push("plan");
  entry.step.writes = globs;
  if (!complete) atRunTime.push("writes");
  if (atRunTime.every((key) => key === "when" || key === "loop")) entry.sharing = sharingOf(step, scope);
  return [];
}

/** A writer or command with no `writes` of its own takes those of the step around it. */
function writesOf(step: Step, scope: Scope): KnownWrites {
  const templates = declaredWrites(step, scope.team);
  if (scope.writes && !step.writes && (step.kind === "run" || templates.length > 0)) return scope.writes;
  const known = templates.filter((template) => isKnown(template, scope));
  return { globs: renderGlobs(known, contextOf(scope)), complete: known.length === templates.length };
}

function inside(step: Step, scope: Scope): Scope {
  const { inherited } = scope;
  const text = (template: string): string =>
    isKnown(template, scope) ? renderText(template, contextOf(scope)) : template;
  const deferred = step.forEach !== undefined;
  const env = Object.entries(deferred ? {} : (step.env ?? {})).map(([name, value]) => [name, text(value)]);
  return {
    ...scope,
    limit: Math.min(scope.limit, step.maxConcurrency ?? Infinity),
    inherited: {
      agent: step.agent ?? inherited.agent,
      cwd: step.cwd === undefined || deferred ? inherited.cwd : text(step.cwd),
      env: env.length > 0 ? { ...inherited.env, ...Object.fromEntries(env) } : inherited.env,
      coalesce: step.coalesce ?? inherited.coalesce,
      locks: step.locks?.length ? step.locks : inherited.locks,
    },
  };
}

function included({ workflow, with: given }: Step & { kind: "uses" }, scope: Scope): Scope {
  const unknownInputs = new Set(Object.keys(given).filter((name) => !isKnown(given[name] ?? null, scope)));
  const known = <T>(record: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(record).filter(([name]) => !unknownInputs.has(name)));
  const values = renderValue(known(given), contextOf(scope)) as JsonObject;
  const inputs = bindInputs(known(workflow.inputs), values, "with");
  return {
    ...scope,
    workflow,
    team: workflow.team ?? scope.team,
    coalesce: workflow.coalesce ?? scope.coalesce,
    limit: Math.min(scope.limit, workflow.maxConcurrency ?? Infinity),
    inputs,
    unknownInputs,
    item: undefined,
  };
}

function sharingOf(step: Step, scope: Scope): Expanded["sharing"] {
  const { agent, cwd, env = {}, coalesce, locks } = scope.inherited;
  if (step.kind !== "agent" || !scope.coalesce || coalesce === false || locks || step.artifacts?.length)
    return undefined;
  const role = scope.team?.roles[step.role];
  const prompt = isKnown(step.prompt, scope) ? renderText(step.prompt, contextOf(scope)) : step.prompt;
  return {
    key: JSON.stringify([scope.workflow.file, step.role, agent ?? role?.agent, cwd, Object.entries(env).sort()]),
    bytes: Buffer.byteLength(prompt),
    slots: Math.min(scope.limit, role?.maxConcurrency ?? Infinity),
    ...scope.coalesce,
  };
}

/** The environment counts as unknown: a run's may differ, and a plan that showed it could leak a secret. */
function isKnown(value: Json, scope: Scope, bare = false): boolean {
  if (typeof value !== "string") return Object.values(value ?? {}).every((entry) => isKnown(entry, scope));
  if (!bare && !isTemplate(value)) return true;
  return analyse(value, { bare }).references.every(({ path: [context, name] }) => {
    if (context !== "inputs") return context === "item" && scope.item !== undefined;
    return name ? !scope.unknownInputs.has(name) : scope.unknownInputs.size === 0;
  });
}

function contextOf({ inputs, item }: Scope): Context {
  return { ...NO_RUN, inputs, item };
}

function inStep<T>(id: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ExpressionError || error instanceof UserError)) throw error;
    throw new UserError(`step "${oneLine(id)}": ${error.message}`, error instanceof UserError ? error.hint : undefined);
  }
}
