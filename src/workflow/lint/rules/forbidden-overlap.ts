import type { Diagnostic } from "../../../model/diagnostic.ts";
import type { StepUnit } from "../../definition/units.ts";
import { forbidsOverlap, overlapPolicy, overlappingPairs } from "../../graph/overlap.ts";
import { knownWrites } from "../footprint.ts";
import type { Subject } from "../subject.ts";

/** Thousands of steps that all write one path make millions of pairs. */
const MAX_COMPARISONS = 1_000_000;

export function* forbiddenOverlap({ lists, team, setting }: Subject): Iterable<Diagnostic> {
  const { overlap } = setting;
  if (!forbidsOverlap(overlap)) return;
  for (const { steps, dependsOn } of lists.values()) {
    const writers = steps.flatMap((unit) => knownWrites(unit, team).map((writes) => ({ unit, writes })));
    const reported = new Set<StepUnit>();
    const pairs = overlappingPairs(writers, MAX_COMPARISONS);
    let next = pairs.next();
    for (; !next.done; next = pairs.next()) {
      const [a, b] = next.value;
      const [first, second] = [a.unit.step.id, b.unit.step.id];
      if (reported.has(b.unit) || dependsOn(second, first) || dependsOn(first, second)) continue;
      if (overlapPolicy(a.writes, b.writes, overlap) !== "error") continue;
      reported.add(b.unit);
      const shared = b.writes.find((glob) => overlapPolicy(a.writes, [glob], overlap) === "error");
      const [who, hint] =
        a.unit === b.unit
          ? [`the items of "${first}"`, "make its writes depend on ${{ item }}"]
          : [`"${first}" and "${second}"`, "order them with dependsOn, or narrow their writes"];
      const message = `${who} overlap at "${shared}", where the overlap policy is error`;
      yield b.unit.place.at("writes").error("forbidden-overlap", message, hint);
    }
    if (next.value || reported.size > 0 || !steps[0]) continue;
    const message = "too many steps share paths for every pair to be checked";
    yield steps[0].place.warning("forbidden-overlap", message, "narrow their writes, or group them in nested lists");
  }
}
