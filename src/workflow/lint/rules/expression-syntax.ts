import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Field } from "../fields.ts";
import type { Subject } from "../subject.ts";

export function* expressionSyntax({ fields }: Subject): Iterable<Diagnostic> {
  for (const field of fields) if (field.faults.length > 0) yield* syntaxFaults(field);
}

export function syntaxFaults({ text, place, faults }: Pick<Field, "text" | "place" | "faults">): Diagnostic[] {
  return faults.map(({ message, offset }) => {
    // An expression's fault ends with its advice, where there is any.
    const cut = message.lastIndexOf("; ");
    const hint = cut < 0 ? "expressions have the syntax of GitHub Actions" : message.slice(cut + 2);
    return place.within(text, offset).error("expression-syntax", cut < 0 ? message : message.slice(0, cut), hint);
  });
}
