// What happened in a run, and what to type next.

import type { Json } from "../../../model/json.ts";
import { RUN_FILES } from "../../../model/run.ts";
import { clip, formatDuration, listSome, oneLine, plural } from "../../../model/text.ts";
import type { StoredRun } from "../../../service/find.ts";
import { budgetsText } from "../../../views/budgets.ts";
import { countSteps, countsText } from "../../../views/counts.ts";
import { nextCommands, questionsOf, widener } from "../../../views/next-commands.ts";
import { gateTitle } from "../../../views/purposes.ts";
import { type RunView, redEvidence } from "../../../views/run.ts";
import { ownFailure } from "../../../views/step.ts";
import { costOf, firstLine, HEADLINES, indented, joined, LOOKS, sinceDelivery, table } from "../../../views/text.ts";
import { approvalText } from "./approval-text.ts";
import { failureText } from "./failure-text.ts";
import type { Paint } from "./style.ts";

const MAX_FAILURES = 10;
const MAX_ANSWERS = 5;
const MAX_VALUE = 20_000;

/** `stored` is read only for what the view lacks, which most endings do not need. */
export function endingOf(view: RunView, stored: () => StoredRun, paint: Paint, { next = true } = {}): string {
  const commands = next ? table(nextCommands(view).map(([command, purpose]) => [command, paint("dim", purpose)])) : [];
  return joined(
    [
      ...results(view, paint),
      ...failures(view, paint),
      ...(view.status === "unmet" ? redGates(stored(), paint) : []),
      ...needs(view, paint),
      joined([headline(view, paint), ...[...facts(view, stored), ...warnings(view, paint)].map(setIn)], "\n"),
      commands.length > 0 && [paint("bold", "Next:"), ...commands.map(setIn)].join("\n"),
    ],
    "\n\n",
  );
}

function setIn(line: string): string {
  return `  ${line}`;
}

function headline({ run, status, rejected, startedAt, updatedAt, live }: RunView, paint: Paint): string {
  const { mark, tone } = LOOKS[status];
  const time = formatDuration((live ? Date.now() : updatedAt) - startedAt);
  return `${paint(tone, `${mark} Run ${run} ${rejected ? "was rejected" : HEADLINES[status]}`)} ${paint("dim", `(${time})`)}`;
}

function facts(view: RunView, stored: () => StoredRun): string[] {
  const { goal, branch, base, head, budget, processesSaved } = view;
  const reused = view.steps.filter((step) => step.reused).length;
  const reasons = goal.reasons.map((reason) => oneLine(firstLine(reason), 500)).join("; ");
  const unchecked = goal.verdict === "unchecked";
  const why = unchecked ? "nothing was checked, because no gate judged the result" : reasons;
  const rows = {
    Goal: goal.verdict && view.status !== "cancelled" && joined([goal.verdict, why], ": "),
    Evidence: view.status !== "cancelled" && goal.evidence?.map((line) => oneLine(line, 500)),
    Steps: `${countsText(countSteps(view.steps))}${reused > 0 ? ` (${reused} reused)` : ""}`,
    Branch: branch && (head === base ? "no changes have landed" : `${branch} at ${head?.slice(0, 7)}`),
    Cost: costOf(view.usage),
    Budget: (budget || view.includedBudgets) && budgetsText(stored().state),
    Agents: joined(
      [
        view.scripted && "scripted: no model was called",
        processesSaved > 0 && `coalescing saved ${plural(processesSaved, "agent process", "agent processes")}`,
      ],
      "; ",
    ),
    Sandbox: view.confined === false && "agents or gates ran unconfined",
    Delivered: view.deliveries
      .map(
        (to) =>
          oneLine(to.kind === "merge" ? `merged into ${to.into} as ${to.commit.slice(0, 7)}` : to.url) +
          sinceDelivery(to, head),
      )
      .join("; "),
  };
  return table(
    Object.entries(rows).flatMap(([name, value]) =>
      (value ? [value].flat() : []).map((line, index) => [index === 0 ? `${name}:` : "", line]),
    ),
  );
}

function warnings({ flaky, checkoutChanged, notices, ineffective }: RunView, paint: Paint): string[] {
  const all = [
    flaky.length > 0 && `Flaky gates, which failed and then passed on the same files: ${listSome(flaky)}`,
    checkoutChanged.length > 0 && `Your checkout changed during the run: ${listSome(checkoutChanged, 50)}`,
    ...ineffective.slice(0, MAX_FAILURES).map(({ step, reason }) => `${step} was ineffective: ${reason}`),
    ineffective.length > MAX_FAILURES && `${ineffective.length - MAX_FAILURES} more steps were ineffective`,
    ...new Set(notices),
  ];
  return all.flatMap((text) => (text ? [`${paint("yellow", "!")} ${indented(text, "    ").trimStart()}`] : []));
}

/** The workflow's outputs or, when a run has nothing else to show, what its last steps said. */
function results({ outputs, steps, status, base, head }: RunView, paint: Paint): string[] {
  const section = (title: string, value: Json, file?: string): string => {
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    if (!file && typeof value !== "string" && !text.includes("\n"))
      return `${paint("bold", `${oneLine(title)}:`)} ${text}`;
    const rest = text.length > MAX_VALUE || file ? `\n  ${paint("dim", `The rest: ${file ?? "add --json"}`)}` : "";
    return `${paint("bold", `${oneLine(title)}:`)}\n${indented(clip(text, MAX_VALUE), "  ")}${rest}`;
  };
  const named = Object.entries(outputs);
  if (named.length > 0) return named.map(([name, value]) => section(name, value));
  if (status !== "succeeded" || head !== base) return [];
  const feeding = new Set(steps.flatMap(({ dependsOn }) => dependsOn));
  const last = steps.filter(({ id, parent, output }) => !parent && !feeding.has(id) && !isBlank(output));
  return last.length > MAX_ANSWERS ? [] : last.map(({ id, output, outputFile }) => section(id, output, outputFile));
}

function isBlank(value: Json): boolean {
  return value === null || value === "" || (typeof value === "object" && Object.values(value).every(isBlank));
}

function failures(view: RunView, paint: Paint): string[] {
  if (view.failure) return [`${paint("red", "✖ The run was cut short")}\n${failureText(view.failure, {}, paint)}`];
  const failed = view.steps.filter(ownFailure);
  const wideningOf = widener(view);
  const shown = failed.slice(0, MAX_FAILURES).flatMap(({ id, status, attempts, optional, failure, ref }) => {
    if (!failure) return [];
    const { mark, tone } = LOOKS[status];
    const about = joined([failure.kind, attempts > 0 && plural(attempts, "attempt"), optional && "optional"]);
    const body = failureText(failure, { ref, "to widen its writes": wideningOf(id, failure) }, paint);
    return `${paint(tone, `${mark} ${oneLine(id)} ${status}`)} ${paint("dim", `(${about})`)}\n${body}`;
  });
  const more = failed.length - shown.length;
  return more > 0 ? [...shown, `… and ${more} more: crew deadletter ${view.run}`] : shown;
}

function redGates({ state, paths }: StoredRun, paint: Paint): string[] {
  return redEvidence(state).map(({ gate, verdict, reason, detail, job }) => {
    const log = job && detail ? `${paths.folder}/${RUN_FILES.log(job)}` : undefined;
    const title = `✖ ${oneLine(gateTitle({ gate, purpose: "closeout" }))} ${verdict === "fail" ? "failed" : "was inconclusive"}`;
    return `${paint("red", title)}\n${failureText({ message: reason, detail, log }, {}, paint)}`;
  });
}

function needs({ approval, steps, status }: RunView, paint: Paint): string[] {
  const parked = steps.map(({ waitingFor }) => waitingFor).find((wait) => wait?.what === "provider");
  const until = parked?.until ? ` until ${new Date(parked.until).toLocaleString()}` : "";
  return [
    ...(approval.status === "pending" && status !== "cancelled" ? [approvalText(approval, paint)] : []),
    ...questionsOf(steps).map(
      ({ id, question }) => `${paint("yellow", `? ${oneLine(id)} asks:`)}\n${indented(question, "    ")}`,
    ),
    ...(parked
      ? [`${paint("yellow", `? Steps wait for their provider${until}:`)}\n${indented(parked.reason, "    ")}`]
      : []),
  ];
}
