import type { Failure } from "../../model/failure.ts";
import { clip, inert, listSome, plural } from "../../model/text.ts";
import type { RunView } from "../../views/run.ts";
import { indented, joined, type Paint, shellWord } from "./style.ts";

const EXCERPT_LINES = 20;

/** The lines under a failure's heading. `log` must be an absolute path. */
export function failureText(
  { message, detail, paths, log }: Pick<Failure, "message" | "detail" | "paths" | "log">,
  facts: Record<string, string | null | undefined>,
  paint: Paint,
): string {
  const unnamed = paths?.some((path) => !message.includes(path));
  const rows = Object.entries({ paths: paths && unnamed ? listSome(paths) : undefined, log, ...facts });
  return joined(
    [
      indented(clip(message, 2000), "    "),
      detail?.trim() && indented(excerpt(detail), `    ${paint("dim", "│")} `),
      ...rows.map(([name, value]) => value && `    ${paint("dim", `${name}:`)} ${inert(value)}`),
    ],
    "\n",
  );
}

/** For a planned task that left its scope: the commands that widen it. */
export function wideningOf({ run, steps }: RunView, id: string, failure: Failure): string | undefined {
  if (failure.kind !== "scope") return undefined;
  const parent = steps.find((step) => step.id === id)?.parent;
  if (!parent || steps.find((step) => step.id === parent)?.kind !== "agent") return undefined;
  const command = `crew approve-plan ${run} --step ${shellWord(parent)}`;
  return `${command} --print-plan > plan.yaml; change its writes; ${command} --edit plan.yaml`;
}

/** An excerpt has the first errors at its start and the totals at its end. */
function excerpt(detail: string): string {
  const lines = detail.replace(/^\n+/, "").trimEnd().split("\n");
  const half = EXCERPT_LINES / 2;
  const gap = `… ${plural(lines.length - EXCERPT_LINES, "more line")}`;
  const kept = lines.length > EXCERPT_LINES + 1 ? [...lines.slice(0, half), gap, ...lines.slice(-half)] : lines;
  return kept.map((line) => clip(line, 300)).join("\n");
}
