// A rendered command is one text: assignments of its expressions' values, and then the author's own source.
import { shellQuote } from "./text.ts";

export interface ScriptParts {
  /** The source reads each from the variable that `valueVariable` names. */
  values: string[];
  source: string;
}

export function valueVariable(index: number): string {
  return `_crew${index + 1}`;
}

/** The assignments share the source's first line. */
export function joinScript({ values, source }: ScriptParts): string {
  return values.map((value, index) => `${valueVariable(index)}=${shellQuote(value)}; `).join("") + source;
}

export function splitScript(script: string): ScriptParts {
  const assignment = /(\w+)='([^']*(?:'\\''[^']*)*)'; /y;
  const values: string[] = [];
  let end = 0;
  for (
    let found = assignment.exec(script);
    found?.[1] === valueVariable(values.length);
    found = assignment.exec(script)
  ) {
    values.push((found[2] as string).replaceAll("'\\''", "'"));
    end = assignment.lastIndex;
  }
  return { values, source: script.slice(end) };
}
