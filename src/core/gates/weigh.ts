// What the runs of one command gate on one tree come to, or what has to be tried before anyone can say.
import type { Lesson } from "../../model/events.ts";
import type { Verdict } from "../../model/job.ts";
import type { Trial } from "../state/state.ts";

/** How much has to be seen. */
export interface Burden {
  /** How many reds make a red. From 2 on, one of them has to be clean. */
  reds: number;
  /** A green counts only from a clean run. */
  clean?: boolean;
  /** A green does not count from a build of other files. */
  rebuilt?: boolean;
  /** Red is what would prove something, so one clean green settles it. */
  wantsRed?: boolean;
}

export interface Background {
  /** The gate is known to flake, in these tests if any are named. */
  flaky?: Lesson;
  knows(cause: "turns" | "setup"): boolean;
  /** Its runs on the run's base: `this` if that is the tree, undefined if the base cannot be run. */
  base: Trial[] | "this" | undefined;
}

/** A `quiet` run is a clean one that also waits until no step is running commands. */
export type Conditions = "any" | "clean" | "quiet";

export type Weighing =
  /** `because` is the unclean condition that another run's verdict came from. `racy`: the change made the gate flaky. */
  | { verdict: Verdict; because?: "turns" | "setup"; racy?: { reds: number; runs: number } }
  | { next: Conditions | "base" };

/** A gate that fails 1 run in 3 gives this many reds in a row once in 729 times. */
const FLAKY_REDS = 6;
/** On a flaky base, this many reds before the second green are more than the flake explains. */
const HOPELESS_REDS = 8;
/** Among greens, this many reds are a pattern, and the base is asked whether it has it too. */
const SUSPECT_REDS = 4;
const BASE_RUNS = 10;

export function weigh(trials: Trial[], burden: Burden, background: Background): Weighing {
  // A quiet run has to wait until no step runs commands, which is worth it only for a red that blames somebody.
  // For a red that an experiment hopes for, two disturbed runs do instead.
  const hopedFor = burden.wantsRed && trials.every(({ verdict }) => verdict === "fail");
  const seen = hopedFor && trials.length > 1 ? trials.map((trial) => ({ ...trial, disturbed: undefined })) : trials;
  const weighing = weighSeen(seen, burden, background);
  const doubted = !hopedFor && (isMixed(trials) || (trials.at(-1)?.verdict ?? "pass") !== "pass");
  return doubted && "next" in weighing && weighing.next === "clean" ? { next: "quiet" } : weighing;
}

function weighSeen(trials: Trial[], burden: Burden, background: Background): Weighing {
  const last = trials.at(-1);
  if (!last) return { next: burden.clean ? "clean" : "any" };
  if (!isClean(last)) {
    const enough = last.verdict === "pass" ? trials.length === 1 && !(burden.rebuilt && last.stale) : burden.reds === 1;
    return enough && !burden.clean ? { verdict: last.verdict } : { next: "clean" };
  }
  if (last.verdict === "inconclusive") return { verdict: "inconclusive" };
  if (isMixed(trials)) return burden.wantsRed ? { verdict: "pass" } : weighFlake(trials, last, background);

  const { verdict } = last;
  const agreeing = trials.filter((trial) => trial.verdict === verdict);
  const flaky = background.flaky && (verdict === "pass" || mayBeFlake(agreeing, background.flaky.tests));
  if (agreeing.length < needed(last, burden, Boolean(flaky))) return { next: "clean" };
  const dissents = trials.filter((trial) => trial.verdict !== verdict && !isClean(trial));
  // Nobody knows what a step beside it did, so such a run teaches nothing about the gate.
  const telling = dissents.find(({ disturbed }) => !disturbed);
  const because = telling && !flaky ? causeOf(telling) : undefined;
  // Until the cause is known from before, the other verdict may as well have been a flake. So clean runs must agree.
  if (dissents.length > 0 && !(because && background.knows(because)) && count(trials, verdict) < 2)
    return { next: "clean" };
  return { verdict, because };
}

/** Clean runs of the same files have both passed and failed. */
export function isMixed(trials: Trial[]): boolean {
  return count(trials, "pass") > 0 && count(trials, "fail") > 0;
}

/** The tests that failed in some clean runs of the same files, and not in all. */
export function flakyTests(trials: Trial[]): string[] {
  const clean = trials.filter(isClean);
  return [...failureCounts(clean)].flatMap(([id, times]) => (times < clean.length ? [id] : []));
}

/** The tests that failed in every run, whether or not they are excused. */
export function alwaysFailing(trials: Trial[]): string[] {
  const failedIn = trials.map(({ tests }) => new Set(tests?.failed.map(({ id }) => id)));
  return [...(failedIn[0] ?? [])].filter((id) => failedIn.every((failed) => failed.has(id)));
}

/** A step beside it may have caused a red, but hardly a green. */
export function isClean({ verdict, alone, fresh, disturbed }: Trial): boolean {
  return alone && fresh && (!disturbed || verdict === "pass");
}

function needed({ verdict, timedOut }: Trial, { reds, clean, wantsRed }: Burden, flaky: boolean): number {
  if (verdict === "pass") return flaky && clean && !wantsRed ? 2 : 1;
  // Each of those takes the gate's whole time limit.
  if (timedOut) return Math.min(reds, 2);
  return flaky && (reds > 1 || wantsRed) ? FLAKY_REDS : reds;
}

function weighFlake(trials: Trial[], last: Trial, { base }: Background): Weighing {
  const [greens, reds] = [count(trials, "pass"), count(trials, "fail")];
  const green = last.verdict === "pass";
  if (base === "this" || (base && showsFlake(base, trials))) {
    if (green && greens >= 2) return { verdict: "pass" };
    return !green && reds >= HOPELESS_REDS ? { verdict: "fail" } : { next: "clean" };
  }
  if (green && greens >= 2 * reds) return { verdict: "pass" };
  if (reds < SUSPECT_REDS) return { next: "clean" };
  const alwaysRed = base && count(base, "pass") === 0 && base.length >= 2;
  if (base && base.length < BASE_RUNS && !alwaysRed) return { next: "base" };
  return green ? { next: "clean" } : { verdict: "fail", racy: { reds, runs: reds + greens } };
}

/** Where tests are named, those that keep failing here have to be the base's own flaky ones. */
function showsFlake(base: Trial[], trials: Trial[]): boolean {
  if (!isMixed(base)) return false;
  const known = flakyTests(base);
  return [...failureCounts(trials.filter(isClean))].every(
    ([id, times]) => times < SUSPECT_REDS - 1 || known.includes(id),
  );
}

/** A test that fails every time and has never flaked is no flake, whatever others of its suite do. */
function mayBeFlake(reds: Trial[], known: string[] = []): boolean {
  return [...failureCounts(reds)].every(
    ([id, times]) => times < reds.length || known.length === 0 || known.includes(id),
  );
}

/** Company mostly turns a green red, as on a fixed port. A stale build can turn either way. */
function causeOf({ verdict, alone, fresh }: Trial): "turns" | "setup" {
  return fresh || (!alone && verdict === "fail") ? "turns" : "setup";
}

function failureCounts(trials: Trial[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { verdict, tests } of trials)
    for (const { id } of verdict === "fail" ? (tests?.failed ?? []) : []) counts.set(id, (counts.get(id) ?? 0) + 1);
  return counts;
}

function count(trials: Trial[], verdict: Verdict): number {
  return trials.filter((trial) => trial.verdict === verdict && isClean(trial)).length;
}
