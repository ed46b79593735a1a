// The inverse of loading: a workflow as one YAML document that names no other definition file.
import { isDeepStrictEqual } from "node:util";
import { Document, visit } from "yaml";
import type { Team } from "../../model/team.ts";
import { inert } from "../../model/text.ts";
import type { Gate, Retry, Step, Workflow } from "../../model/workflow.ts";
import { writeDuration } from "./duration.ts";
import { compact, mapValues } from "./fields.ts";
import { DEFAULTS } from "./generated/workflow.js";
import { buildSettings } from "./settings.ts";

/** Text that reads back unchanged from a `|` block. */
const FITS_BLOCK = /^\S(?![\s\S]*[ \t](\n|$))(?![\s\S]*\n\n$)/;
/** Text that loading would clean, flag or take for syntax unless it is quoted. */
const NEEDS_QUOTES = /^(<<$|[“”„‘’])|[^\S \n]|\u200b|\p{Cs}/u;

export function writeWorkflow(workflow: Workflow): string {
  const document = new Document(new Writer().workflow(workflow, false));
  visit(document, {
    Scalar(_, node) {
      const { value } = node;
      if (typeof value !== "string") return;
      const isAwkward = NEEDS_QUOTES.test(value) || inert(value) !== value;
      if (isAwkward || (value.includes("\n") && !FITS_BLOCK.test(value))) node.type = "QUOTE_DOUBLE";
    },
  });
  const text = document.toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true });
  // Control characters now stand only in double quotes, where YAML reads their escapes back.
  return inert(text).replace(/[\u2028\u2029\ufeff]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

class Writer {
  /** A workflow that is included many times is written once, and then as an alias. */
  private readonly written = new Map<Workflow, { teamRunsCommands: boolean; result: object }>();

  workflow(workflow: Workflow, teamRunsCommands: boolean): object {
    const known = this.written.get(workflow);
    if (known?.teamRunsCommands === teamRunsCommands) return known.result;
    const { name, description, file, team, inputs, goal, gates, steps, closeout, outputs, ...rest } = workflow;
    const runsCommands = team ? Object.values(team.agents).some(({ command }) => command) : teamRunsCommands;
    const byDefault = buildSettings({ steps: [] });
    const { hooks, ...settings } = changed(rest, byDefault);
    const { declared, ...overlap } = workflow.overlap;
    const body = {
      team: team && writeTeam(team),
      // An input with a default is a secret only because it is handed on, and may not say so itself.
      inputs: unlessEmpty(
        mapValues(inputs, (input) =>
          changed(input, { required: false, secret: input.default === undefined ? undefined : true }),
        ),
      ),
      goal,
      ...settings,
      approval: workflow.approval ? "plan" : undefined,
      overlap: declared && overlap,
      retry: writeRetry(workflow.retry),
      timeout: time(workflow.timeout),
      workspace: unlessEmpty(changed(workflow.workspace, byDefault.workspace)),
      hooks: hooks && mapValues(hooks, ({ run, timeout }) => ({ run, timeout: time(timeout) })),
      gates: unlessEmpty(mapValues(gates, writeGate)),
      steps: steps.map((step) => this.step(step, runsCommands)),
      closeout: unlessEmpty(changed(closeout, byDefault.closeout)),
      outputs: unlessEmpty(outputs),
    };
    // A path would tie the result to this machine, so it is kept only if a command or CREW_WORKFLOW_DIR needs it.
    const origin = runsCommands || mentions(body, "CREW_WORKFLOW_DIR") ? file : undefined;
    const result = compact({ name, description, origin, ...body });
    this.written.set(workflow, { teamRunsCommands, result });
    return result;
  }

  private step(step: Step, runsCommands: boolean): object {
    const { id, dependsOn, kind: _, ...rest } = step;
    const nested =
      step.kind === "uses"
        ? { workflow: undefined, uses: this.workflow(step.workflow, runsCommands), with: unlessEmpty(step.with) }
        : step.kind === "steps" && { steps: step.steps.map((child) => this.step(child, runsCommands)) };
    return compact({
      id,
      dependsOn: unlessEmpty(dependsOn),
      ...rest,
      retry: writeRetry(step.retry),
      timeout: time(step.timeout),
      idleTimeout: time(step.idleTimeout),
      ...nested,
    });
  }
}

function writeTeam({ name, maxConcurrency, agents, roles }: Team): object {
  return compact({
    name,
    maxConcurrency,
    agents: unlessEmpty(mapValues(agents, (agent) => changed(agent, { args: [], env: {} }))),
    roles: unlessEmpty(mapValues(roles, (role) => changed(role, { shell: false, instructions: "" }))),
  });
}

function writeGate({ kind: _, timeout, ...gate }: Gate): object {
  return changed({ ...gate, timeout: time(timeout) }, { ...DEFAULTS.Gate, env: {}, inconclusive: [] });
}

function writeRetry(retry: Retry | undefined): object | undefined {
  return retry && compact({ ...retry, backoff: time(retry.backoff) });
}

function time(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : writeDuration(ms);
}

/** The entries of `object` that `defaults` would not give it anyway. */
function changed<T extends object>(object: T, defaults: object): Partial<T> {
  const entries = Object.entries(object).filter(
    ([key, value]) => !isDeepStrictEqual(value, Reflect.get(defaults, key)),
  );
  return Object.fromEntries(entries) as Partial<T>;
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

function mentions(value: object, word: string): boolean {
  return JSON.stringify(value, (key, entry) => (key === "uses" && entry?.steps ? undefined : entry)).includes(word);
}
