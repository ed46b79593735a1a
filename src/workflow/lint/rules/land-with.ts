import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isTemplate } from "../../definition/expression/index.ts";
import type { StepUnit } from "../../definition/units.ts";
import { waves } from "../../graph/graph.ts";
import { overlappingPairs } from "../../graph/overlap.ts";
import { knownWrites } from "../footprint.ts";
import { enclosing, type Subject } from "../subject.ts";

/** Bounds the time spent comparing globs in pairs. An overlap that lint misses is still kept apart by the run. */
const MAX_COMPARISONS = 1_000_000;

export function* landWith(subject: Subject): Iterable<Diagnostic> {
  const groups = new Map<string, Set<StepUnit>>();
  for (const unit of subject.steps) {
    const name = enclosing(unit, ({ step }) => step.landWith !== undefined)?.step.landWith;
    if (!name || isTemplate(name) || unit.children.length > 0) continue;
    groups.set(name, (groups.get(name) ?? new Set<StepUnit>()).add(unit));
  }
  const waveOf = groups.size > 0 ? wavesOf(subject) : new Map<StepUnit, number>();
  for (const [name, members] of groups) {
    const clash = dependent(subject, members, waveOf) ?? overlapping(subject, members) ?? sharingLock(members);
    if (!clash) continue;
    const [unit, cause] = clash;
    const message = `"${unit.step.id}" ${cause}, so they cannot land together as "${name}"`;
    yield unit.place
      .at("landWith")
      .error("land-with", message, "members must be able to run side by side; join them into one step");
  }
}

type Clash = [StepUnit, string] | undefined;

/** Each step's wave within its list. A step depends only on those of earlier waves. */
function wavesOf({ lists }: Subject): Map<StepUnit, number> {
  const waveOf = new Map<StepUnit, number>();
  for (const { steps, byId } of lists.values()) {
    for (const [wave, ids] of waves(steps.map(({ step }) => step)).entries()) {
      for (const unit of ids.flatMap((id) => byId.get(id) ?? [])) waveOf.set(unit, wave);
    }
  }
  return waveOf;
}

function dependent({ lists }: Subject, members: Set<StepUnit>, waveOf: Map<StepUnit, number>): Clash {
  const around = [...members].flatMap((member) => lineage(member).map((unit) => ({ unit, member })));
  // For each list, the first wave that holds a member. The search need go no further back.
  const firstWave = new Map<StepUnit | undefined, number>();
  for (const { unit } of around)
    firstWave.set(unit.parent, Math.min(waveOf.get(unit) ?? 0, firstWave.get(unit.parent) ?? Infinity));
  const isInReach = (unit: StepUnit): boolean => (waveOf.get(unit) ?? 0) >= (firstWave.get(unit.parent) ?? Infinity);
  // Each step that some member waits for, with the first member found to.
  const awaited = new Map<StepUnit, StepUnit>();
  const awaitDependencies = (unit: StepUnit, member: StepUnit): void => {
    for (const id of unit.step.dependsOn) {
      const other = lists.get(unit.parent)?.byId.get(id);
      if (other && isInReach(other) && !awaited.has(other)) awaited.set(other, member);
    }
  };
  for (const { unit, member } of around) awaitDependencies(unit, member);
  for (const [unit, member] of awaited) {
    if (members.has(unit)) return [member, `depends on "${unit.step.id}"`];
    awaitDependencies(unit, member);
    for (const child of unit.children) if (!awaited.has(child)) awaited.set(child, member);
  }
  return undefined;
}

function lineage(unit: StepUnit | undefined): StepUnit[] {
  return unit ? [unit, ...lineage(unit.parent)] : [];
}

function overlapping({ team }: Subject, members: Set<StepUnit>): Clash {
  const writers = [...members].flatMap((unit) => knownWrites(unit, team).map((writes) => ({ unit, writes })));
  const [pair] = overlappingPairs(writers, MAX_COMPARISONS);
  if (!pair) return undefined;
  const [{ unit: first }, { unit: second }] = pair;
  return [second, first === second ? "has items that overlap" : `overlaps "${first.step.id}"`];
}

function sharingLock(members: Set<StepUnit>): Clash {
  const holders = new Map<string, string>();
  for (const unit of members) {
    for (const lock of new Set(unit.step.locks?.filter((each) => !isTemplate(each)))) {
      if (holders.has(lock)) return [unit, `shares the lock "${lock}" with "${holders.get(lock)}"`];
      holders.set(lock, unit.step.id);
    }
  }
  return undefined;
}
