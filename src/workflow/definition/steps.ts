import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { MAX_STEPS } from "../../model/limits.ts";
import type { PlanRules, StepBody, StepOptions } from "../../model/workflow.ts";
import { asSpelt, compact, duration, mapValues, names, text, textMap, texts } from "./fields.ts";
import { splitFrontMatter } from "./front-matter.ts";
import { DEFAULTS, type Plan as WrittenPlan, type Step as WrittenStep } from "./generated/workflow.js";
import { Place, Source } from "./place.ts";
import { beside, type Reader } from "./reader.ts";
import { buildCandidates, buildFormat, buildRetry, valueFor } from "./settings.ts";
import type { StepUnit, WorkflowUnit } from "./units.ts";

export type Include = (uses: NonNullable<WrittenStep["uses"]>, from: Place) => WorkflowUnit | undefined;

export function buildSteps(
  reader: Reader,
  list: WrittenStep[] | undefined,
  listPlace: Place,
  include: Include,
): StepUnit[] {
  return (list ?? []).flatMap((written, index) => {
    // Aliases can multiply steps without bound, so building stops at the first step over the limit.
    if (written === null || reader.steps++ > MAX_STEPS) return [];
    const place = listPlace.at(index);
    const children = written.steps ? buildSteps(reader, written.steps, place.at("steps"), include) : [];
    const included = written.uses === undefined ? undefined : include(written.uses, place.at("uses"));
    const prompt = written.role === undefined ? undefined : readPrompt(reader, written, place);
    const body = buildBody(written, prompt?.text, children, included);
    const step = Object.assign(buildOptions(written), body ?? { kind: "steps" as const, steps: [] });
    const unit: StepUnit = { step, written, place, prompt: prompt?.place, children, included, broken: !body };
    for (const child of children) child.parent = unit;
    return unit;
  });
}

/** The text of `prompt` or `promptFile`, and where it stands. */
export function readPrompt(
  reader: Reader,
  written: Pick<WrittenStep, "prompt" | "promptFile">,
  owner: Place,
): { text: string; place: Place } {
  const path = text(written, "promptFile");
  if (path === undefined) return { text: text(written, "prompt") ?? "", place: owner.at("prompt") };
  const file = beside(owner, path);
  const content = reader.read(file, owner.at("promptFile"));
  const { matter, body } = splitFrontMatter(content ?? "");
  if (content !== undefined && body.trim() === "") {
    reader.report(owner.at("promptFile").error("bad-prompt", `${path} is empty`, "write the prompt in it"));
  }
  const source = new Source(
    file,
    content ?? "",
    (_, focus) => matter.length + (typeof focus === "object" ? focus.offset : 0),
  );
  return { text: body, place: new Place(source) };
}

function buildBody(
  written: WrittenStep,
  prompt: string | undefined,
  children: StepUnit[],
  included: WorkflowUnit | undefined,
): StepBody | undefined {
  const [role, run, ask] = [text(written, "role"), text(written, "run"), text(written, "ask")];
  if (role !== undefined) return compact({ kind: "agent", role, prompt: prompt ?? "", plan: buildPlan(written.plan) });
  if (run !== undefined) return compact({ kind: "run", run, plan: buildPlan(written.plan) });
  if (ask !== undefined) return { kind: "ask", ask };
  if (written.steps) {
    const outputs = written.outputs as JsonObject | undefined;
    return compact({ kind: "steps", steps: children.map(({ step }) => step), outputs });
  }
  if (!included) return undefined;
  const { workflow } = included;
  const given = written.with ?? {};
  return {
    kind: "uses",
    workflow,
    with: mapValues(given, (_, name) => valueFor(workflow.inputs[name]?.type, given, name)),
  };
}

function buildPlan(plan: WrittenPlan | undefined): PlanRules | undefined {
  if (!plan) return undefined;
  const written = plan === true ? {} : plan;
  return compact({
    roles: texts(written, "roles"),
    maxTasks: written.maxTasks ?? DEFAULTS.Plan.maxTasks,
    writes: texts(written, "writes") ?? [DEFAULTS.Plan.writes],
    gates: texts(written, "gates") ?? [],
  });
}

function buildOptions(written: WrittenStep): StepOptions {
  const { forEach, loop, output } = written;
  return compact({
    id: text(written, "id") ?? "",
    dependsOn: [...new Set(texts(written, "dependsOn"))],
    description: text(written, "description"),
    writes: texts(written, "writes"),
    gates: texts(written, "gates"),
    output: isObject(output) ? (output as JsonObject) : output === undefined ? undefined : output ? {} : { not: {} },
    when: written.when,
    endWhen: written.endWhen,
    forEach: Array.isArray(forEach)
      ? (asSpelt(written, "forEach") as Json[])
      : forEach?.includes("${{") === false
        ? [forEach]
        : forEach,
    loop: loop && { until: loop.until ?? true, max: loop.max ?? 1 },
    retry: buildRetry(written.retry),
    timeout: duration(written.timeout),
    idleTimeout: duration(written.idleTimeout),
    optional: written.optional,
    always: written.always,
    approval: written.approval,
    allowEmpty: written.allowEmpty,
    protect: written.protect,
    format: buildFormat(written),
    artifacts: texts(written, "artifacts"),
    locks: names(written, "locks"),
    priority: written.priority,
    message: text(written, "message"),
    landWith: text(written, "landWith"),
    agent: texts(written, "agent"),
    candidates: buildCandidates(written),
    pick: written.pick,
    judge: written.judge === false ? false : text(written, "judge"),
    env: written.env && textMap(written.env),
    cwd: text(written, "cwd"),
    maxConcurrency: written.maxConcurrency,
    coalesce: written.coalesce,
  });
}
