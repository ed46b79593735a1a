import { isDeepStrictEqual } from "node:util";
import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { Subject } from "../subject.ts";

const RUN_WIDE = ["workspace", "hooks", "notify", "overlap"] as const;

export function* ignoredInInclude({ steps, setting }: Subject): Iterable<Diagnostic> {
  for (const { included, place } of steps) {
    if (!included) continue;
    const { written, workflow } = included;
    const ignored = RUN_WIDE.filter(
      (key) =>
        written[key] &&
        !isDeepStrictEqual(workflow[key], setting.root[key]) &&
        // Saying that it needs no set-up asks nothing of the run.
        !isDeepStrictEqual(written[key], { setup: false }),
    );
    if (ignored.length === 0) continue;
    const message = `the ${ignored.join(", ")} of "${workflow.name}" will not apply, since it is included`;
    yield place.at("uses").warning("ignored-in-include", message, "set the same in the outermost workflow");
  }
}
