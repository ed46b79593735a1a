import type { Overlap, OverlapPolicy } from "../../model/workflow.ts";
import { globsOverlap, meantBy, patternsMeet, patternsOf, patternWithin } from "./glob.ts";

const STRICTEST_FIRST: OverlapPolicy[] = ["error", "serialize", "merge"];

/** The strictest policy over the paths that two `writes` share, or undefined if they share none. */
export function overlapPolicy(a: string[], b: string[], overlap: Overlap): OverlapPolicy | undefined {
  if (!globsOverlap(a, b)) return undefined;
  if (overlap.rules.length === 0) return overlap.default;
  const rules = overlap.rules.flatMap(({ paths, policy }) => patternsOf(paths).map((pattern) => ({ pattern, policy })));
  const others = meantBy(b);
  const found = new Set<OverlapPolicy>();
  for (const first of meantBy(a)) {
    for (const second of others.filter((other) => patternsMeet(first, other))) {
      const touched = rules.filter(({ pattern }) => patternsMeet(pattern, first) && patternsMeet(pattern, second));
      for (const { policy } of touched) found.add(policy);
      const covered = touched.some(({ pattern }) => patternWithin(first, pattern) || patternWithin(second, pattern));
      if (!covered) found.add(overlap.default);
    }
  }
  return STRICTEST_FIRST.find((policy) => found.has(policy)) ?? overlap.default;
}

export function forbidsOverlap(overlap: Overlap): boolean {
  return overlap.default === "error" || overlap.rules.some(({ policy }) => policy === "error");
}

/**
 * Each pair of steps whose `writes` overlap, once, the earlier step first. Only globs of which one's fixed start begins
 * the other's are compared. Pairs can still be quadratic in number, so they come lazily, and the search stops after
 * `maxComparisons`; the generator's result says whether it was complete.
 */
export function* overlappingPairs<T extends { writes: string[] }>(
  steps: T[],
  maxComparisons: number = Number.POSITIVE_INFINITY,
): Generator<[T, T], boolean> {
  const patterns = steps.map((step) => patternsOf(step.writes));
  const entries = patterns
    .flatMap((own, step) => own.map((pattern) => ({ step, pattern, prefix: pattern.prefix, alone: own.length === 1 })))
    .sort((a, b) => (a.prefix < b.prefix ? -1 : Number(a.prefix > b.prefix)));
  const seen = new Map<number, Set<number>>();
  let comparisons = 0;
  for (const [index, entry] of entries.entries()) {
    for (let at = index + 1; at < entries.length; at++) {
      const other = entries[at] as typeof entry;
      if (!other.prefix.startsWith(entry.prefix)) break;
      if (++comparisons > maxComparisons) return false;
      const [first, second] = [Math.min(entry.step, other.step), Math.max(entry.step, other.step)];
      if (first === second || seen.get(first)?.has(second) || !patternsMeet(entry.pattern, other.pattern)) continue;
      if (!entry.alone || !other.alone) seen.set(first, (seen.get(first) ?? new Set<number>()).add(second));
      yield [steps[first] as T, steps[second] as T];
    }
  }
  return true;
}
