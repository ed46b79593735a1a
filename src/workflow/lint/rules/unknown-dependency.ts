import type { Diagnostic } from "../../../model/diagnostic.ts";
import { nameHint } from "../../definition/suggest.ts";
import type { Subject } from "../subject.ts";

export function* unknownDependency({ lists, steps: all }: Subject): Iterable<Diagnostic> {
  let everyId: Set<string> | undefined;
  for (const { steps, byId } of lists.values()) {
    for (const { step, place } of steps) {
      for (const [index, id] of step.dependsOn.entries()) {
        if (byId.has(id)) continue;
        everyId ??= new Set(all.map((unit) => unit.step.id));
        const hint =
          everyId.has(id) || id.includes("/")
            ? "dependsOn names steps of the same list; put it on the enclosing step, or name the other's parent"
            : id.includes(",")
              ? `write a list: [${id}]`
              : nameHint(id, byId.keys(), "remove it");
        const message = `"${step.id}" depends on unknown step "${id}"`;
        yield place.at("dependsOn", index).error("unknown-dependency", message, hint);
      }
    }
  }
}
