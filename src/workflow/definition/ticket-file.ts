// A ticket as a Markdown file, which may start with YAML between two lines of dashes.
import type { Diagnostic } from "../../model/diagnostic.ts";
import { oneLine } from "../../model/text.ts";
import type { Ticket } from "../../model/ticket.ts";
import { names, text, texts } from "./fields.ts";
import { type Root, validate } from "./generated/ticket.js";
import { cleanText, Place, Source } from "./place.ts";
import { parseYaml, validated } from "./read-yaml.ts";

/** A goal is handed to programs as an argument or a variable, and those are limited. */
const MAX_TEXT = 65_536;

export interface TicketFile extends Pick<Ticket, "title" | "text" | "priority" | "dependsOn" | "labels"> {
  closed: boolean;
  diagnostics: Diagnostic[];
}

export function readTicketFile(file: string, saved: string): TicketFile {
  const content = cleanText(saved);
  const [whole = "", matter] = /^(\s*---[ \t]*\n(?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(content) ?? [];
  // The opening dashes are YAML too, so lines keep their numbers.
  const parsed = matter === undefined ? undefined : parseYaml(file, matter);
  const read = parsed?.value === null ? undefined : parsed && validated(parsed, validate);
  const written: Root = read?.value ?? {};
  const diagnostics = read?.diagnostics ?? [];
  const title = text(written, "title");
  const goal = [title, content.slice(whole.length).trim()].filter(Boolean).join("\n\n");
  const fault = (message: string, hint: string): void =>
    void diagnostics.push(new Place(new Source(file, content)).error("invalid-value", message, hint));
  if (matter === undefined && /^\s*---[ \t]*\n/.test(content))
    fault("its front matter has no end", "add a line with ---");
  else if (goal === "" && !written.closed) fault("it has no text", "say what is to be done");
  else if (goal.length > MAX_TEXT)
    fault(`it is longer than ${MAX_TEXT} characters`, "name a file that has the details");
  return {
    title: oneLine(goal.split("\n", 1).join("").replace(/^#+ /, ""), 120),
    text: goal,
    priority: written.priority ?? 0,
    dependsOn: (texts(written, "dependsOn") ?? []).map((id) => id.replace(/\.md$/i, "")),
    labels: names(written, "labels") ?? [],
    closed: written.closed ?? false,
    diagnostics,
  };
}
