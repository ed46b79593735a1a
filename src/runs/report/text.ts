import { clip, oneLine } from "../../model/text.ts";
import { indented, joined, table } from "../../views/text.ts";
import type { Outline } from "./outline.ts";
import { type Item, marked, type Section, sizeOf, type Table, trimmed } from "./sections.ts";

const MAX_ROWS = 50;
const MAX_CELL = 80;
const MAX_QUOTE = 4000;

export function textOf({ title, facts, sections }: Outline): string {
  const answers = table(facts.map(([name, value]) => [`  ${name}:`, oneLine(value, 1000)]));
  return `${[[oneLine(title), ...answers].join("\n"), ...sections.map(sectionText)].join("\n\n")}\n`;
}

export function sectionText(section: Section): string {
  const more = sizeOf(section) - MAX_ROWS;
  const lines = "items" in section ? itemLines(section.items.slice(0, MAX_ROWS)) : tableLines(section);
  if (more > 0) lines.push(`… and ${more} more: add --json`);
  return `${section.title}\n${indented(lines.join("\n"), "  ")}`;
}

function itemLines(items: Item[]): string[] {
  if (items.every(({ command }) => command))
    return table(items.map(({ command = "", text }) => [oneLine(command, 500), text]));
  return items.map(({ mood, text, note, quote }) => {
    const lines = [marked(mood, oneLine(text, 1000)), note && `  ${oneLine(note, 500)}`];
    return joined([...lines, quote && indented(clip(quote, MAX_QUOTE), "  │ ")], "\n");
  });
}

function tableLines(section: Table): string[] {
  const { head, rows } = trimmed(section, MAX_ROWS);
  const margin = rows[0]?.mood ? "  " : "";
  return table([
    head.map((cell, column) => (column === 0 ? margin : "") + cell.toUpperCase()),
    ...rows.map(({ mood, cells }) =>
      cells.map((cell, column) => marked(column ? undefined : mood, oneLine(cell, MAX_CELL))),
    ),
  ]);
}
