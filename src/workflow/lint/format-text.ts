import { isAbsolute, relative } from "node:path";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { inert, plural } from "../../model/text.ts";

const EXCERPT_WIDTH = 120;

/** Each fault as `file:line:col`, with its line of source and a hint. `linesOf` gives a file's lines. */
export function formatText(diagnostics: Diagnostic[], cwd: string, linesOf: (file: string) => string[]): string {
  const blocks = diagnostics.map(({ file, line, column, severity, message, rule, hint }) => {
    const head = `${shownPath(file, cwd)}:${line}:${column}: ${severity}: ${message} [${rule}]`;
    const lines = [head, ...excerpt(linesOf(file)[line - 1], line, column), `  hint: ${hint}`];
    return `${lines.map((each) => inert(each).replaceAll("\n", "\\n")).join("\n")}\n`;
  });
  return blocks.join("\n");
}

/** "2 errors and 1 warning" */
export function countFaults(diagnostics: Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const warnings = diagnostics.length - errors;
  return [errors && plural(errors, "error"), warnings && plural(warnings, "warning")].filter(Boolean).join(" and ");
}

export function shownPath(file: string, cwd: string): string {
  if (!isAbsolute(file)) return file;
  const path = relative(cwd, file);
  return path.startsWith("../../../") ? file : path;
}

function excerpt(text: string | undefined, line: number, column: number): string[] {
  if (!text?.trim()) return [];
  const start = column > EXCERPT_WIDTH ? column - EXCERPT_WIDTH / 2 : 0;
  const shown = (end: number): string => inert(text.slice(start, end).replaceAll("\t", " "));
  const gutter = " ".repeat(String(line).length);
  const indent = " ".repeat([...shown(column - 1)].length);
  return [`  ${line} | ${shown(start + EXCERPT_WIDTH)}`, `  ${gutter} | ${indent}^`];
}
