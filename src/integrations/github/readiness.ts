// How ready a pull request is. Only what GitHub reports as a success counts as one.
import { listSome, oneLine } from "../../model/text.ts";

export interface Check {
  name: string;
  /** `skipped` neither passes nor stands in the way; `inconclusive` stands in the way and is not the team's fault. */
  result: "passed" | "failed" | "pending" | "skipped" | "inconclusive";
  /** GitHub's own word. */
  state: string;
  url: string | null;
}

/** The last verdict of somebody with write access. */
export interface Review {
  author: string;
  verdict: "approved" | "changes-requested";
  url: string;
  /** A revision has been made for it. */
  answered: boolean;
}

export interface Standing {
  state: "open" | "closed" | "merged";
  head: string;
  base: string;
  /** Null while GitHub works it out. */
  mergeable: boolean | null;
  mergeState: string;
  checks: Check[];
  reviews: Review[];
}

export interface Readiness {
  /** `not-ready` is for the team to put right; `unverified` has nothing running and nothing that proves it good. */
  status: "ready" | "not-ready" | "waiting" | "unverified" | "merged" | "closed";
  reasons: string[];
}

const HELD: Record<string, string> = {
  blocked: "a branch rule blocks it, such as a required review or check",
  behind: "a branch rule wants it brought up to date with its base",
  unstable: "GitHub knows of a check that has not passed",
};
const MERGEABLE = ["clean", "has_hooks", "draft"];

export function assess({ state, base, mergeable, mergeState, checks, reviews }: Standing): Readiness {
  if (state !== "open") return { status: state, reasons: [] };
  const named = (result: Check["result"], what: string): string[] => {
    const found = checks.filter((check) => check.result === result);
    const names = found.map(({ name, state }) => oneLine(result === "inconclusive" ? `${name} (${state})` : name, 80));
    return found.length > 0 ? [`${what}: ${listSome(names, 5)}`] : [];
  };
  const objections = reviews.filter(({ verdict }) => verdict === "changes-requested");
  const faults = [
    ...named("failed", "failed"),
    ...(mergeable === false ? [`it conflicts with ${base}`] : []),
    ...objections.filter(({ answered }) => !answered).map(({ author }) => `${author} requested changes`),
  ];
  const running = named("pending", "running");
  if (faults.length > 0) return { status: "not-ready", reasons: [...faults, ...running] };
  if (running.length > 0) return { status: "waiting", reasons: running };

  const doubts = named("inconclusive", "no verdict");
  if (doubts.length === 0 && !checks.some(({ result }) => result === "passed"))
    doubts.push(checks.length > 0 ? "every check was skipped" : "no check has reported");
  if (doubts.length > 0) return { status: "unverified", reasons: doubts };

  const held = objections.map(({ author }) => `${author} has yet to review the revision`);
  if (mergeable === null || !MERGEABLE.includes(mergeState))
    held.push(HELD[mergeState] ?? "GitHub has not yet said that it can be merged");
  if (held.length > 0) return { status: "waiting", reasons: held };
  return { status: "ready", reasons: mergeState === "draft" ? ["it is still a draft"] : [] };
}

/** The result of a check run's conclusion, or of a commit status. A word that is not known here is never a pass. */
export function resultOf(state: string): Check["result"] {
  if (state === "success") return "passed";
  if (["failure", "timed_out", "error"].includes(state)) return "failed";
  if (["queued", "in_progress", "waiting", "requested", "pending"].includes(state)) return "pending";
  return ["skipped", "neutral"].includes(state) ? "skipped" : "inconclusive";
}

export function readinessLine({ checks, reviews, head }: Standing, { status, reasons }: Readiness): string {
  const passed = checks.filter(({ result }) => result === "passed").length;
  const skipped = checks.filter(({ result }) => result === "skipped").length;
  const approvers = reviews.filter(({ verdict }) => verdict === "approved").map(({ author }) => author);
  const facts = [
    checks.length > 0 && `${passed} of ${checks.length} checks passed${skipped > 0 ? `, ${skipped} skipped` : ""}`,
    approvers.length > 0 && `approved by ${listSome(approvers, 5)}`,
    ...reasons,
  ];
  return oneLine([`${head.slice(0, 7)} ${status}`, ...facts.filter(Boolean)].join(" · "), 1000);
}
