import { posix } from "node:path";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import { oneLine } from "../../../model/text.ts";
import { isTemplate } from "../../definition/expression/index.ts";
import type { Subject } from "../subject.ts";

export function* badReport({ unit, place }: Subject): Iterable<Diagnostic> {
  for (const [name, gate] of Object.entries(unit.written.gates ?? {})) {
    if (typeof gate !== "object" || gate.report === undefined || gate.report === false) continue;
    const fault = faultOf(gate.report, String(gate.cwd ?? ""));
    if (!fault) continue;
    const message = `the report "${oneLine(String(gate.report), 80)}" ${fault}`;
    const hint = "write a path or glob like build/junit.xml, relative to the gate's folder";
    yield place.at("gates", name, "report").error("bad-report", message, hint);
  }
}

function faultOf(report: string | true, cwd: string): string | undefined {
  if (report === true || !report.trim()) return "names no file";
  if (isTemplate(report)) return "takes no expression";
  // Where an expression gives the folder, the gate checks this when it runs.
  const climbs = !isTemplate(cwd) && /^\.\.(\/|$)/.test(posix.join(cwd, report));
  return climbs || /^(\/|~\/)/.test(report) ? "is outside the repository" : undefined;
}
