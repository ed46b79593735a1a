import { globsOverlap } from "./glob.ts";

/** The search for members stops after this many steps that do not fit, so it never scans every ready step. */
export const MAX_PASSED_OVER = 100;

/** How many steps the next agent process takes: as few as still give every ready step a free slot. */
export function groupSize(ready: number, freeSlots: number, maxTasks: number): number {
  return Math.max(1, Math.min(maxTasks, Math.ceil(ready / Math.max(1, freeSlots))));
}

/** The first candidate, and after it those that fit in size and bytes and overlap no member. */
export function takeGroup<T extends { writes: string[]; bytes: number }>(
  candidates: Iterable<T>,
  size: number,
  maxBytes: number,
): T[] {
  const group: T[] = [];
  let bytes = 0;
  let passedOver = 0;
  for (const candidate of candidates) {
    const fits =
      bytes + candidate.bytes <= maxBytes && !group.some((member) => globsOverlap(member.writes, candidate.writes));
    if (fits || group.length === 0) {
      group.push(candidate);
      bytes += candidate.bytes;
    } else passedOver++;
    if (group.length >= size || passedOver >= MAX_PASSED_OVER) break;
  }
  return group;
}
