// Markdown for a pull request or a job summary. All text is escaped, whoever wrote it.
import { clip, fenced, inert, oneLine } from "../../model/text.ts";
import { joined } from "../../views/text.ts";
import type { Outline } from "./outline.ts";
import { type Item, marked, type Section, sizeOf, type Table, trimmed } from "./sections.ts";

interface Detail {
  rows: number;
  line: number;
  quote: number;
}

/** What GitHub takes as the body of a pull request or a comment. */
const DEFAULT_MAX_BYTES = 65_536;
const DETAILS: Detail[] = [
  { rows: 1000, line: 1000, quote: 8000 },
  { rows: 100, line: 1000, quote: 4000 },
  { rows: 25, line: 500, quote: 1000 },
  { rows: 8, line: 200, quote: 0 },
];
const FOLDED = ["changes", "recoveries", "role", "agent", "gate"];
const MAX_OPEN_ROWS = 20;
const CUT = "_Shortened to fit. `crew report` has the rest._";
/** Invisible, and enough to keep GitHub from seeing a mention, a reference or an address. */
const BREAK = "\u200b";

export function markdownOf(outline: Outline, maxBytes = DEFAULT_MAX_BYTES): string {
  for (const parts of versions(outline)) {
    const text = `${parts.join("\n\n")}\n`;
    if (Buffer.byteLength(text) <= maxBytes) return text;
  }
  return "";
}

/** Each is shorter than the one before. */
function* versions({ title, facts, sections }: Outline): Generator<string[]> {
  const heading = `## ${escapeMarkdown(title)}`;
  const answers = (shown: Outline["facts"], max: number): string =>
    shown.map(([name, value]) => `- **${name}:** ${escapeMarkdown(value, max)}`).join("\n");
  const shared = sections
    .map((section) =>
      "items" in section ? { ...section, items: section.items.filter(({ local }) => !local) } : section,
    )
    .filter((section) => sizeOf(section) > 0);
  let parts: string[] = [];
  for (const detail of DETAILS) {
    parts = [heading, answers(facts, detail.line), ...shared.map((section) => sectionOf(section, detail))];
    yield detail.quote > 0 ? parts : [...parts, CUT];
  }
  for (let count = parts.length - 1; count >= 2; count--) yield [...parts.slice(0, count), CUT];
  const verdict = facts.filter(([name]) => name === "Verdict");
  yield [heading, answers(verdict, 100)];
  yield [heading];
}

/** One line that shows as the text it is: no markup, and nothing that GitHub would link, notify or close. */
export function escapeMarkdown(text: string, max = 1000): string {
  return oneLine(text, max)
    .replace(/[\\`*[\]|~]|(?<![a-z\d])_|_(?![a-z\d])|\$(?!\d)|^[-=#]|^\+(?= |$)|(?<=^\d+)[.)](?= |$)/gi, "\\$&")
    .replace(/[&<>]/g, (character) => `&${{ "&": "amp", "<": "lt", ">": "gt" }[character]};`)
    .replace(/@|#(?=\d)|\bgh-(?=\d)|:(?=\/\/)|www(?=\.)/gi, `$&${BREAK}`);
}

/** GitHub ignores code, but a squash merge may copy it into a commit message, where "fixes #1" counts. */
function withoutClosing(code: string): string {
  return code.replace(
    /\b(clos|fi|resolv)(?=(?:e[sd]?|x|xe[sd]):?\s+(?:[\w./-]{0,200}#\d|gh-\d|https?:))/gi,
    `$1${BREAK}`,
  );
}

function sectionOf(section: Section, detail: Detail): string {
  const count = sizeOf(section);
  const more = count > detail.rows && `… and ${count - detail.rows} more`;
  const title = escapeMarkdown(section.title);
  if ("items" in section) {
    const items = section.items.slice(0, detail.rows).map((item) => itemOf(item, detail));
    return joined([`### ${title}`, items.join("\n"), more], "\n\n");
  }
  const body = joined([tableOf(section, detail), more], "\n\n");
  if (!FOLDED.includes(section.key) && count <= MAX_OPEN_ROWS) return `### ${title}\n\n${body}`;
  return `<details><summary>${title}: ${count}</summary>\n\n${body}\n\n</details>`;
}

function itemOf({ mood, command, text, note, quote }: Item, detail: Detail): string {
  const words = joined([marked(mood, text), note], /[.?!]$/.test(text) ? " " : ". ");
  const line = `- ${joined([command && codeSpan(command), escapeMarkdown(words, detail.line)], ": ")}`;
  if (!quote?.trim() || detail.quote === 0) return line;
  const code = fenced(withoutClosing(inert(clip(quote.trimEnd(), detail.quote))));
  return `${line}\n  ${code.replaceAll("\n", "\n  ")}`;
}

function codeSpan(text: string): string {
  const [fence = "", code = ""] = fenced(withoutClosing(oneLine(text, 500))).split("\n");
  return code.includes("`") ? `${fence} ${code} ${fence}` : `\`${code}\``;
}

function tableOf(table: Table, detail: Detail): string {
  const { head, rows } = trimmed(table, detail.rows);
  const cellsOf = ({ mood, cells }: Table["rows"][number]): string[] =>
    cells.map((cell, column) => escapeMarkdown(marked(column ? undefined : mood, cell), detail.line / 2));
  return [head, head.map(() => "---"), ...rows.map(cellsOf)].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
