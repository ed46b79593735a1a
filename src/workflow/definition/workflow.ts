import { basename } from "node:path";
import type { Json } from "../../model/json.ts";
import { MAX_INCLUDE_DEPTH } from "../../model/limits.ts";
import type { Gate } from "../../model/workflow.ts";
import { extentOf } from "./extent.ts";
import { compact, duration, listOf, mapValues, names, text, textMap } from "./fields.ts";
import { DEFAULTS, validate, type Gate as WrittenGate, type Root as WrittenWorkflow } from "./generated/workflow.js";
import { withHandedOnSecrets } from "./handed-on.ts";
import type { Place } from "./place.ts";
import { parseYaml, validated, type YamlFile } from "./read-yaml.ts";
import { beside, type Reader, stem } from "./reader.ts";
import { buildSandbox, buildSettings } from "./settings.ts";
import { buildSteps, type Include, readPrompt } from "./steps.ts";
import { buildTeam, readTeam } from "./team.ts";
import type { TeamUnit, WorkflowUnit } from "./units.ts";

function readWorkflow(reader: Reader, file: string, from?: Place): WorkflowUnit | undefined {
  if (reader.workflows.has(file)) return reader.workflows.get(file);
  const content = reader.read(file, from);
  return content === undefined ? undefined : workflowFrom(reader, parseYaml(file, content));
}

/** Loads a workflow and every file that it names. Faults go to the reader, and as much as can be read is returned. */
export function workflowFrom(reader: Reader, parsed: YamlFile<Json>): WorkflowUnit | undefined {
  const { value, diagnostics, place, size } = validated(parsed, validate);
  reader.report(diagnostics);
  const unit = value && buildWorkflow(reader, value, place, size);
  reader.workflows.set(place.source.file, unit);
  return unit;
}

function buildWorkflow(reader: Reader, written: WrittenWorkflow, place: Place, size: number): WorkflowUnit {
  const { file } = place.source;
  const team = teamOf(reader, written.team, place.at("team"));
  const gatePrompts = new Map<string, Place>();
  const named = written.gates ?? {};
  const gates = mapValues(named, (gate, name) => {
    const full = typeof gate === "object" ? gate : { run: text(named, name) };
    const prompt = full.role === undefined ? undefined : readPrompt(reader, full, place.at("gates", name));
    if (prompt) gatePrompts.set(name, prompt.place);
    return buildGate(full, prompt?.text ?? "");
  });
  reader.including.push(file);
  const steps = buildSteps(reader, written.steps, place.at("steps"), includer(reader));
  reader.including.pop();
  const workflow = compact({
    name: text(written, "name") ?? stem(file),
    file: written.origin === undefined ? file : beside(place, written.origin),
    team: team?.team,
    ...buildSettings(written),
    gates,
    steps: steps.map(({ step }) => step),
  });
  return {
    workflow: withHandedOnSecrets(workflow),
    written,
    place,
    team,
    steps,
    gatePrompts,
    extent: extentOf(steps, size, team),
  };
}

function teamOf(reader: Reader, written: WrittenWorkflow["team"], place: Place): TeamUnit | undefined {
  // An included workflow without a team goes on using its includer's.
  if (reader.team && (written || reader.including.length === 0)) return readTeam(reader, reader.team);
  if (typeof written !== "string") return written && buildTeam(reader, written, place, true);
  const file = reader.find(written, "teams", place);
  return file === undefined ? undefined : readTeam(reader, file, place);
}

export function includer(reader: Reader): Include {
  return (uses, from) => {
    const tooDeep = (): undefined => {
      const message = `"uses" is nested past the limit of ${MAX_INCLUDE_DEPTH} levels`;
      return reader.report(from.error("limit", message, "include the innermost workflows from further out"));
    };
    const level = reader.including.length;
    if (level > MAX_INCLUDE_DEPTH) return tooDeep();
    if (typeof uses !== "string") return buildWorkflow(reader, uses, from, 0);
    const file = reader.find(uses, "workflows", from);
    if (file === undefined) return undefined;
    if (reader.including.includes(file)) {
      const chain = [...reader.including.slice(reader.including.indexOf(file)), file].map((each) => basename(each));
      const message = `${basename(file)} includes itself (${chain.join(" -> ")}), past the limit of ${MAX_INCLUDE_DEPTH} levels`;
      return reader.report(from.error("include-cycle", message, "repeat steps with loop instead"));
    }
    const unit = readWorkflow(reader, file, from);
    return unit && level + unit.extent.depth > MAX_INCLUDE_DEPTH ? tooDeep() : unit;
  };
}

function buildGate(written: Extract<WrittenGate, object>, prompt: string): Gate {
  const role = text(written, "role");
  const common = compact({
    description: text(written, "description"),
    baseline: written.baseline ?? DEFAULTS.Gate.baseline,
    timeout: duration(written.timeout ?? DEFAULTS.Gate.timeout),
    env: textMap(written.env),
    cwd: text(written, "cwd"),
  });
  if (role !== undefined) return { kind: "agent", role, prompt, ...common };
  const optional = compact({
    report: written.report === true ? undefined : written.report,
    locks: names(written, "locks"),
    sandbox: buildSandbox(written.sandbox),
  });
  return {
    kind: "command",
    run: text(written, "run") ?? "",
    inconclusive: listOf(written.inconclusive),
    ...optional,
    ...common,
  };
}
