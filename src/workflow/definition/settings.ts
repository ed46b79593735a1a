// The parts of a workflow that name no other file: short forms spelt out, and the schema's defaults applied.

import type { Json } from "../../model/json.ts";
import type { Closeout, Hook, Input, Landing, Overlap, Retry, Workflow, Workspace } from "../../model/workflow.ts";
import { asSpelt, compact, duration, listOf, mapValues, names, text, textMap, texts } from "./fields.ts";
import type * as Written from "./generated/workflow.js";
import { DEFAULTS } from "./generated/workflow.js";
import { convert } from "./inputs.ts";
import { spelling } from "./yaml-value.ts";

export function buildSettings(written: Written.Root): Omit<Workflow, "name" | "file" | "gates" | "steps"> {
  const { coalesce, hooks = {} } = written;
  const group = typeof coalesce === "object" ? coalesce : {};
  return compact({
    description: text(written, "description"),
    inputs: mapValues(written.inputs, (input) => buildInput(input ?? {})),
    goal: text(written, "goal"),
    approval: written.approval === "plan" || written.approval === true,
    coalesce: coalesce
      ? {
          maxTasks: group.maxTasks ?? DEFAULTS.Coalesce.maxTasks,
          maxBytes: group.maxBytes ?? DEFAULTS.Coalesce.maxBytes,
        }
      : coalesce,
    speculate: written.speculate,
    overlap: { ...buildOverlap(written.overlap), ...(written.overlap && { declared: true as const }) },
    protect: texts(written, "protect") ?? [],
    format: buildFormat(written),
    tests: texts(written, "tests"),
    budget: compact({ usd: written.budget?.usd, tokens: written.budget?.tokens }),
    landing: buildLanding(written.landing),
    closeout: buildCloseout(written.closeout),
    env: textMap(written.env),
    secrets: [...new Set([...(names(written, "secrets") ?? []), ...webhookVariables(written)])],
    maxConcurrency: written.maxConcurrency,
    retry: buildRetry(written.retry),
    timeout: duration(written.timeout),
    workspace: buildWorkspace(written.workspace),
    outputs: (written.outputs ?? {}) as Workflow["outputs"],
    hooks: compact({
      beforeRun: buildHook(hooks, "beforeRun"),
      afterRun: buildHook(hooks, "afterRun"),
      beforeStep: buildHook(hooks, "beforeStep"),
      afterStep: buildHook(hooks, "afterStep"),
    }),
    notify: listOf(written.notify).map(({ url = "", format = DEFAULTS.Notify.format, on = DEFAULTS.Notify.on }) => ({
      url,
      format,
      on: listOf(on),
    })),
  });
}

/** Whoever knows a webhook's URL can post to it, so a variable that holds one is a secret whatever its name. */
function webhookVariables({ notify }: Written.Root): string[] {
  return listOf(notify).flatMap(({ url = "" }) => /^\s*\$\{\{\s*env\.(\w+)\s*\}\}\s*$/.exec(url)?.[1] ?? []);
}

export function buildFormat(written: Pick<Written.Root, "format">): Workflow["format"] {
  // `true` names no formatter, and lint refuses it as an empty command.
  return written.format === true ? "" : written.format;
}

export function buildRetry(written: Written.Retry | undefined): Retry | undefined {
  return (
    written &&
    compact({
      attempts: written.attempts,
      backoff: duration(written.backoff),
      on: written.on && listOf(written.on),
      candidates: buildCandidates(written),
    })
  );
}

export function buildCandidates(written: Pick<Written.Retry, "candidates">): Retry["candidates"] {
  return typeof written.candidates === "number" ? written.candidates : texts(written, "candidates");
}

function typeOfValue(value: unknown): Input["type"] {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "list" : "object";
  return typeof value === "number" ? "number" : typeof value === "boolean" ? "boolean" : "string";
}

/** A value for an input of `type`: `1.10` is text for a string, and one bare value is a list of one. */
export function valueFor(type: Input["type"] | undefined, parent: object, key: string | number): Json {
  const value: Json = Reflect.get(parent, key);
  if (typeof value === "object") return Array.isArray(value) ? asSpelt(parent, key) : value;
  if (type === "list" && !String(value).includes("${{")) return [asSpelt(parent, key)];
  if (type === "string") return spelling(parent, key);
  // As text, "false" would count as true. What does not convert is left for lint to refuse, or is an expression.
  return type && type !== "list" && !String(value).includes("${{") ? (convert(type, value) ?? value) : value;
}

function buildInput(written: NonNullable<Written.Input>): Input {
  const type = written.type ?? typeOfValue(written.default ?? written.enum?.[0]);
  return compact({
    type,
    required: written.required ?? DEFAULTS.Input.required,
    default: written.default === undefined ? undefined : (valueFor(type, written, "default") ?? undefined),
    detect: written.detect,
    enum: written.enum?.map((_, index, all) => valueFor(type === "list" ? undefined : type, all, index)),
    description: text(written, "description"),
    secret: written.secret,
  });
}

function buildOverlap(written: Written.Root["overlap"] = {}): Overlap {
  if (typeof written === "string") return { default: written, rules: [] };
  return {
    default: written.default ?? DEFAULTS.Overlap.default,
    rules: listOf(written.rules).map((rule) => ({
      paths: texts(rule, "paths") ?? [],
      policy: rule.policy ?? DEFAULTS.Overlap.default,
    })),
  };
}

function buildLanding(written: Written.Landing = {}): Landing {
  const { maxBatch, fixAttempts } = { ...DEFAULTS.Landing, ...written };
  const { fraction, minEvictions, strategy } = { ...DEFAULTS.Dissolve, ...written.dissolve };
  return {
    gates: texts(written, "gates") ?? [],
    maxBatch,
    fixAttempts,
    dissolve: { fraction, minEvictions, strategy },
  };
}

function buildCloseout(written: Written.Closeout = {}): Closeout {
  const { repair, effectiveness = DEFAULTS.Closeout.effectiveness } = written;
  const role = repair && text(repair, "role");
  return compact({
    gates: texts(written, "gates"),
    acceptance: texts(written, "acceptance") ?? [],
    changed: texts(written, "changed") ?? [],
    repair: role === undefined ? undefined : { role, rounds: repair?.rounds ?? DEFAULTS.Repair.rounds },
    proof: written.proof === false ? false : undefined,
    effectiveness: effectiveness || "off",
  });
}

function buildWorkspace(written: Written.Workspace = {}): Workspace {
  return compact({
    isolation: written.isolation ?? DEFAULTS.Workspace.isolation,
    setup: buildSetup(written.setup),
    copy: texts(written, "copy"),
    keep: texts(written, "keep") ?? [],
    follow: text(written, "follow"),
    sandbox: written.sandbox === true ? undefined : buildSandbox(written.sandbox),
  });
}

export function buildSandbox(written: Written.Workspace["sandbox"]): Workspace["sandbox"] {
  if (!written) return written;
  const given = written === true ? {} : written;
  return compact({ write: texts(given, "write") ?? [], read: texts(given, "read") ?? [], network: given.network });
}

function buildSetup(written: Written.Workspace["setup"]): Workspace["setup"] {
  if (typeof written !== "object") return written === true ? undefined : written;
  const [run, inputs] = [text(written, "run"), texts(written, "inputs")];
  return run && inputs ? { run, inputs } : run;
}

function buildHook(hooks: Written.Hooks, name: keyof Written.Hooks): Hook | undefined {
  const hook = hooks[name];
  if (hook === undefined) return undefined;
  const written: { run?: unknown; timeout?: string } = typeof hook === "object" ? hook : { run: text(hooks, name) };
  const run = text(written, "run");
  return run === undefined ? undefined : { run, timeout: duration(written.timeout ?? DEFAULTS.Hook.timeout) };
}
