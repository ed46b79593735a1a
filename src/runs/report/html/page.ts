// One file with no script, which asks for nothing from outside.
import { clip, oneLine } from "../../../model/text.ts";
import type { StoredRun } from "../../store/stored.ts";
import type { Changes } from "../changes.ts";
import { type Content, Markup, markup } from "../markup.ts";
import { outlineOf } from "../outline.ts";
import type { Report } from "../report.ts";
import { type Item, MARKS, type Mood, type Section, type Table, trimmed } from "../sections.ts";
import { graphOf, timelineChart } from "./charts.ts";
import { diffsOf } from "./diffs.ts";
import { STYLE } from "./style.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
const MAX_ITEMS = 100;
const MAX_ROWS = 1000;
const MAX_QUOTE = 16_000;
/** The figures that stand side by side at the top. */
const TILES = ["Cost", "Time", "Steps", "Changes"];

export async function htmlOf(changes: Changes, run: StoredRun, report: Report): Promise<string> {
  const { title, mood, facts, sections } = outlineOf(report);
  const lists = sections.filter((section) => "items" in section);
  const tables = sections.filter((section) => "rows" in section && section.key !== "changes");
  const parts: [key: string, title: string, body: Content][] = [
    ...lists.map(partOf),
    ["graph", "Graph", graphOf(report)],
    ["timeline", "Timeline", timelineChart(run, report)],
    ...tables.map(partOf),
    ["changes", "Changes", await diffsOf(changes, run.state, report)],
  ];
  const shown = parts.filter(([, , body]) => body);
  const lines = facts.filter(([name]) => !TILES.includes(name));
  const tiles = facts.filter(([name]) => TILES.includes(name));
  const started = `${new Date(report.startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header class="${mood}">
<p class="dim">crew report · started ${started}</p>
<h1>${title}</h1>
<dl>${lines.map(([name, value]) => markup`<dt>${name}</dt><dd>${value}</dd>`)}</dl>
</header>
<div class="tiles">${tiles.map(tileOf)}</div>
<nav>${shown.map(([key, name]) => markup`<a href="#${key}">${name.replace(/ (on|\().*/, "")}</a>`)}</nav>
<main>
${shown.map(([key, name, body]) => markup`<section id="${key}"><h2>${name}</h2>${body}</section>\n`)}</main>
</body>
</html>
`.source;
}

function tileOf([name, value]: [string, string]): Markup {
  const [first, ...rest] = value.split("; ");
  return markup`<div><h3>${name}</h3><b>${first}</b>${rest.map((line) => markup`<p class="dim">${line}</p>`)}</div>`;
}

function partOf(section: Section): [string, string, Content] {
  const isList = "items" in section;
  const more = isList ? section.items.length - MAX_ITEMS : section.rows.length - MAX_ROWS;
  const body = isList
    ? markup`<ul tabindex="0">${section.items.slice(0, MAX_ITEMS).map(itemOf)}</ul>`
    : tableOf(section);
  const rest = more > 0 && markup`<p class="foot">… and ${more} more: crew report --json</p>`;
  return [section.key, section.title, [body, rest]];
}

function itemOf({ mood, command, text, note, quote }: Item): Markup {
  if (command) return markup`<li class="command"><code>${command}</code><span class="dim">${text}</span></li>\n`;
  const log = quote?.trim() && markup`<pre tabindex="0">${clip(quote.trimEnd(), MAX_QUOTE)}</pre>`;
  const aside = note && markup`<p class="dim">${note}</p>`;
  return markup`<li>${markOf(mood)}<div><p>${clip(text, 2000)}</p>${aside}${log}</div></li>\n`;
}

function tableOf(table: Table): Markup {
  const { head, rows } = trimmed(table, MAX_ROWS);
  const body = rows.map(({ mood, cells: [first = "", ...rest] }) => {
    const cells = rest.map(
      (cell) => markup`<td${cell.length > 32 && markup` class="prose"`}>${oneLine(cell, 400)}</td>`,
    );
    return markup`<tr><th scope="row">${markOf(mood)}${oneLine(first)}</th>${cells}</tr>\n`;
  });
  const names = head.map((name) => markup`<th>${name}</th>`);
  return markup`<div class="scroll" tabindex="0"><table><thead><tr>${names}</tr></thead><tbody>${body}</tbody></table></div>`;
}

function markOf(mood: Mood | undefined): Content {
  return mood && markup`<span class="mark ${mood}">${MARKS[mood]}</span>`;
}
