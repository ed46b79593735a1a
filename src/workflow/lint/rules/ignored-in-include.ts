import { isDeepStrictEqual } from "node:util";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Workflow } from "../../../model/workflow.ts";
import { buildSettings } from "../../definition/settings.ts";
import type { Subject } from "../subject.ts";

export function* ignoredInInclude({ steps, setting }: Subject): Iterable<Diagnostic> {
  for (const { included, place } of steps) {
    if (!included) continue;
    const [byDefault, outermost] = [runWide(buildSettings({ steps: [] })), runWide(setting.root)];
    const { workflow } = included;
    for (const [key, value] of runWide(workflow)) {
      // `false`, as in `setup: false`, asks for nothing, so ignoring it loses nothing.
      if (value === false || covers(byDefault.get(key), value) || covers(outermost.get(key), value)) continue;
      if (key.startsWith("landing.") && workflow.landing.gates.length > 0) continue;
      const replaced = !covers(byDefault.get(key), outermost.get(key));
      const why = replaced ? "the outermost workflow sets its own" : "it is included";
      const message = `the ${key} of "${workflow.name}" will not apply, since ${why}`;
      const at = place.at("uses");
      yield at[replaced ? "warning" : "error"]("ignored-in-include", message, "set the same in the outermost workflow");
    }
  }
}

/** The settings of which a run has one, by their dotted names. */
function runWide(workflow: Pick<Workflow, "workspace" | "hooks" | "notify" | "landing">): Map<string, unknown> {
  const { workspace, hooks, notify } = workflow;
  const { gates: _, ...landing } = workflow.landing;
  const parts = Object.entries({ workspace, hooks, landing }).flatMap(([name, part]) =>
    Object.entries(part).map(([key, value]): [string, unknown] => [`${name}.${key}`, value]),
  );
  return new Map([...parts, ["notify", notify]]);
}

function covers(given: unknown, wanted: unknown): boolean {
  if (!Array.isArray(given) || !Array.isArray(wanted)) return isDeepStrictEqual(given, wanted);
  return wanted.every((entry) => given.some((each) => isDeepStrictEqual(each, entry)));
}
