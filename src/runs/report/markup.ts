// HTML and XML as templates in which every value is text unless it came from another template.
import { inert } from "../../model/text.ts";

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | Content[];

export function markup(source: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(source.reduce((all, piece, index) => all + sourceOf(values[index - 1]) + piece));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (typeof content === "number") return `${Number(content.toFixed(3))}`;
  // XML has no way to write these, nor the controls that inert spells out.
  return inert(content || "")
    .replace(/[\ufffe\uffff\p{Surrogate}]/gu, "\ufffd")
    .replace(/[&<>"']/g, (character) => ENTITIES[character] as string);
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
