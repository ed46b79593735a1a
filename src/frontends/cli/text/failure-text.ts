import type { Failure } from "../../../model/failure.ts";
import { clip, inert, listSome, plural } from "../../../model/text.ts";
import { indented, joined } from "../../../views/text.ts";
import type { Paint } from "./style.ts";

const EXCERPT_LINES = 20;

/** The lines under a failure's heading. `log` must be an absolute path. */
export function failureText(
  { message, detail, paths, log }: Pick<Failure, "message" | "detail" | "paths" | "log">,
  facts: Record<string, string | string[] | null | undefined>,
  paint: Paint,
): string {
  const unnamed = paths?.some((path) => !message.includes(path));
  const rows = Object.entries({ paths: paths && unnamed ? listSome(paths) : undefined, log, ...facts });
  // A message may quote the log that the detail is taken from.
  const said = message.split("\n").filter((line, at) => at === 0 || !detail?.includes(line));
  return joined(
    [
      indented(clip(said.join("\n"), 2000), "    "),
      detail?.trim() && indented(excerpt(detail), `    ${paint("dim", "│")} `),
      ...rows.map(([name, value]) => {
        const text = Array.isArray(value) ? `\n${indented(value.join("\n"), "      ")}` : value && ` ${inert(value)}`;
        return text && `    ${paint("dim", `${name}:`)}${text}`;
      }),
    ],
    "\n",
  );
}

/** An excerpt has the first errors at its start and the totals at its end. */
function excerpt(detail: string): string {
  const lines = detail.replace(/^\n+/, "").trimEnd().split("\n");
  const half = EXCERPT_LINES / 2;
  const gap = `… ${plural(lines.length - EXCERPT_LINES, "more line")}`;
  const kept = lines.length > EXCERPT_LINES + 1 ? [...lines.slice(0, half), gap, ...lines.slice(-half)] : lines;
  return kept.map((line) => clip(line, 300)).join("\n");
}
