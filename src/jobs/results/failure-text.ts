import type { TestResults } from "../../model/test-results.ts";
import { clip, listSome, plural } from "../../model/text.ts";

const MAX_EXPLAINED = 4500;
const MAX_NAMED = 1500;

/** "2 tests failed: a, b" */
export function nameFailures(failed: TestResults["failed"]): string {
  const ids = failed.map(({ id }) => clip(id, 100));
  return `${plural(ids.length, "test")} failed: ${listSome(ids, 3)}`;
}

/** The first failures with their messages, then the names of as many more as fit. */
export function explainFailures(failed: TestResults["failed"]): string {
  let text = "";
  let shown = 0;
  const said = new Set<string>();
  for (const { id, message } of failed) {
    if (text.length > MAX_EXPLAINED + MAX_NAMED) break;
    const explained = message && text.length + message.length <= MAX_EXPLAINED;
    text += `✖ ${id}\n`;
    if (explained) text += `${said.has(message) ? "  (the same message as above)" : message.replace(/^/gm, "  ")}\n`;
    if (explained) said.add(message);
    shown++;
  }
  return shown < failed.length ? `${text}… and ${failed.length - shown} more` : text.trimEnd();
}
