// JUnit XML: a case for the run itself, one for each check on the final commit, and one for each step.
import { clip, oneLine } from "../../model/text.ts";
import { ownFailure, type StepView } from "../../views/step.ts";
import { HEADLINES, joined } from "../../views/text.ts";
import { type Markup, markup } from "./markup.ts";
import { evidenceOf, verdictText } from "./outline.ts";
import type { Report } from "./report.ts";
import { checkText } from "./sections.ts";

interface Case {
  name: string;
  ms: number;
  fault?: { element: "failure" | "error" | "skipped"; type: string; message: string; detail?: string };
  output?: string;
}

const MAX_TEXT = 16_000;

export function junitOf(report: Report): string {
  const { workflow, status, effectiveness } = report;
  const times = new Map(effectiveness.steps.map(({ name, ms }) => [name, ms]));
  const suites = Object.entries({
    run: [runCase(report)],
    checks: report.checks.map((check): Case => {
      const { gate, step, purpose, verdict, detail, ms } = check;
      const name = purpose === "step" ? `${gate} (${step})` : gate;
      if (verdict === "pass") return { name, ms, output: checkText(check) };
      // A run that succeeded did not need this one: it belongs to an optional step.
      const element = status === "succeeded" ? "skipped" : verdict === "fail" ? "failure" : "error";
      return { name, ms, fault: { element, type: verdict, message: checkText(check), detail } };
    }),
    steps: report.steps.map((step) => stepCase(step, times.get(step.id) ?? 0)),
  }).filter(([, cases]) => cases.length > 0);
  const timestamp = new Date(report.startedAt).toISOString().slice(0, 19);
  const body = suites.map(([key, cases]) => {
    const name = oneLine(`${workflow}.${key}`);
    const time = cases.reduce((sum, { ms }) => sum + ms, 0) / 1000;
    return markup`  <testsuite name="${name}" ${totals(cases)} time="${time}" timestamp="${timestamp}">
${cases.map((each) => caseOf(each, name))}  </testsuite>\n`;
  });
  const all = suites.flatMap(([, cases]) => cases);
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="crew ${report.run}" ${totals(all)} time="${effectiveness.time.activeMs / 1000}">
${body}</testsuites>\n`.source;
}

/** Fails unless the run succeeded, so that one which waits or was cancelled cannot look green. */
function runCase(report: Report): Case {
  const { status, failure, rejected } = report;
  const text = `The run ${rejected ? "was rejected" : HEADLINES[status]}. Verdict: ${verdictText(report)}`;
  const evidence = evidenceOf(report);
  if (status === "succeeded" && !rejected) return { name: "goal", ms: 0, output: [text, ...evidence].join("\n") };
  const next = report.next.map(({ command, purpose }) => `${command}  # ${purpose}`);
  const detail = joined([failure?.message, failure?.detail, ...evidence, ...next], "\n");
  return { name: "goal", ms: 0, fault: { element: "failure", type: status, message: text, detail } };
}

function stepCase({ id, status, failure, optional, summary, waitingFor }: StepView, ms: number): Case {
  if (status === "done") return { name: id, ms, output: summary };
  const own = !optional && ownFailure({ failure });
  const element = !own ? "skipped" : status === "deadlettered" ? "failure" : "error";
  const message = joined([joined([status, optional && "optional"]), failure?.message ?? waitingFor?.what], ": ");
  return { name: id, ms, fault: { element, type: failure?.kind ?? status, message, detail: failure?.detail } };
}

function totals(cases: Case[]): Markup {
  const count = (element: string): number => cases.filter(({ fault }) => fault?.element === element).length;
  return markup`tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
}

function caseOf({ name, ms, fault, output }: Case, suite: string): Markup {
  const out = output && markup`<system-out>${clip(output, MAX_TEXT)}</system-out>`;
  const inner = fault ? faultOf(fault) : out;
  return markup`    <testcase classname="${suite}" name="${oneLine(name, 1000)}" time="${ms / 1000}">${inner}</testcase>\n`;
}

function faultOf({ element, type, message, detail }: NonNullable<Case["fault"]>): Markup {
  const brief = oneLine(message, 1000);
  if (element === "skipped") return markup`<skipped message="${brief}"/>`;
  const text = clip(joined([message, detail], "\n\n"), MAX_TEXT);
  return markup`<${element} type="${type}" message="${brief}">${text}</${element}>`;
}
