import type { Diagnostic } from "../../../model/diagnostic.ts";
import { UserError } from "../../../model/errors.ts";
import { childKeys } from "../../graph/children.ts";
import type { Subject } from "../subject.ts";

export function* duplicateItem({ steps }: Subject): Iterable<Diagnostic> {
  for (const { step, place } of steps) {
    if (!Array.isArray(step.forEach)) continue;
    try {
      childKeys(step.forEach);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      yield place.at("forEach").error("duplicate-item", error.message, "remove one, or give each item its own id");
    }
  }
}
