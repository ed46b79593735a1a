// Why a gate ran, in words.
import type { GatePurpose, GateRun } from "../model/events.ts";
import type { Verdict } from "../model/job.ts";

interface Purpose {
  label: string;
  /** It runs on other files than the run's work, so its red is a finding and no failure. */
  experiment?: {
    /** What each verdict shows. These follow the title. */
    pass: string;
    fail: string;
    /** The verdict that a person should notice. */
    worrying?: Verdict;
  };
}

export const PURPOSES: Record<GatePurpose, Purpose> = {
  baseline: { label: "baseline" },
  step: { label: "step" },
  landing: { label: "landing" },
  closeout: { label: "closeout" },
  merge: { label: "merge" },
  judge: { label: "judge" },
  "cross-tests": { label: "on one candidate with another's tests", experiment: { pass: "passes", fail: "fails" } },
  "acceptance-base": {
    label: "on the base",
    experiment: { pass: "already passes, so it proves nothing", fail: "fails, as it should", worrying: "pass" },
  },
  "old-tests": {
    label: "with the old tests",
    experiment: { pass: "still passes", fail: "fails, which counts if it passed before", worrying: "fail" },
  },
  "old-code": {
    label: "with the new tests on the old code",
    experiment: { pass: "passes, so they do not show the change", fail: "fails, as it should", worrying: "pass" },
  },
  garbled: {
    label: "with the changed code garbled",
    experiment: { pass: "still passes, so it does not read that code", fail: "fails, as it should", worrying: "pass" },
  },
  "base-tests": {
    label: "on the base (to learn which tests pass)",
    experiment: { pass: "passes", fail: "was red before this run" },
  },
  "target-tests": {
    label: "on the newer base (to learn which tests pass)",
    experiment: { pass: "has no new failure", fail: "is red without this run" },
  },
  "base-flakes": {
    label: "on the base (to see whether it flakes)",
    experiment: { pass: "passes", fail: "fails there too" },
  },
};

export function isExperiment({ purpose }: Pick<GateRun, "purpose">): boolean {
  return PURPOSES[purpose].experiment !== undefined;
}

/** "gate test on api", "closeout gate test", "gate test with the old tests" */
export function gateTitle({ gate, purpose, step }: Pick<GateRun, "gate" | "purpose" | "step">): string {
  const { label, experiment } = PURPOSES[purpose];
  if (purpose === "judge") return `the judge of ${step}`;
  if (experiment) return `gate ${gate} ${label}`;
  return `${purpose === "step" ? "" : `${label} `}gate ${gate}${step ? ` on ${step}` : ""}`;
}

/** An experiment that fails is called `red`, which nothing counts or paints as a failure. */
export function shownVerdict(run: Pick<GateRun, "purpose">, verdict: Verdict): Verdict | "red" {
  return verdict === "fail" && isExperiment(run) ? "red" : verdict;
}
