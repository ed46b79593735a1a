// `crew pr --watch`: publish, follow, revise, and again.
import { setTimeout as sleep } from "node:timers/promises";
import { budgetSpent } from "../core/capacity.ts";
import type { Revision } from "../model/revision.ts";
import { reviseRun } from "../runtime/revise.ts";
import { StoredRun } from "../runtime/stored.ts";
import { exitCodeOf, type RunView } from "../views/run.ts";
import { GitHubError } from "./errors.ts";
import { feedbackOn, reviewTag } from "./feedback.ts";
import { Diverged, type Published, publish, refuseIfRewritten, type Session } from "./publish.ts";
import { assess, type Readiness, readinessLine } from "./readiness.ts";
import { readStanding, type Snapshot } from "./standing.ts";

/** How many looks without news show that nothing more is about to happen. */
const QUIET_LOOKS = 6;
const EXIT_CODES = { ready: 0, merged: 0, closed: 1, waiting: 3, "not-ready": 4, unverified: 4 };

export interface WatchOptions {
  rounds: number;
  interval: number;
  /** For each push. */
  timeout: number;
  until: "ready" | "merged";
  role?: string;
  onPublished(published: Published): void;
  /** Drives the run through a revision. */
  drive(): Promise<RunView>;
}

export interface Outcome extends Readiness {
  exitCode: number;
  rounds: number;
  published?: Published;
  standing?: Snapshot;
  hint?: string;
}

interface Look extends Readiness {
  standing?: Snapshot;
}

interface Wanted {
  text: string;
  merge?: Revision;
}

export async function watch(session: Session, options: WatchOptions): Promise<Outcome> {
  const { site, id } = session;
  let published: Published | undefined;
  for (let rounds = 0; ; rounds++) {
    const pushed = await publish(session).catch((error: unknown) => {
      if (error instanceof Diverged) return error;
      throw error;
    });
    let look: Look = { status: "not-ready", reasons: ["others have pushed to the branch"] };
    if (!(pushed instanceof Diverged)) {
      published = pushed;
      options.onPublished(pushed);
      look = await follow(session, pushed, options);
    }
    const end = (hint?: string, exitCode = EXIT_CODES[look.status]): Outcome => ({
      ...look,
      exitCode,
      rounds,
      published,
      hint,
    });
    const again = `crew pr ${id} --watch`;
    if (look.status !== "not-ready") return end(EXIT_CODES[look.status] > 1 ? `to watch on: ${again}` : undefined);
    if (rounds >= options.rounds) return end(`no revision is left of --rounds ${options.rounds}. For more: ${again}`);
    if (budgetSpent(new StoredRun(site, id).state) >= 1)
      return end(
        `the run's budget is spent. Raise it with crew resume ${id} --budget-usd or --budget-tokens, then: ${again}`,
        3,
      );

    const { text, merge } =
      pushed instanceof Diverged ? theirCommits(pushed.tip) : await wanted(session, pushed, look.standing as Snapshot);
    session.options.say(`Revision ${rounds + 1} of at most ${options.rounds}: ${look.reasons.join("; ")}`);
    await reviseRun(site, id, text, { role: options.role, merge: merge ?? false });
    const { status } = await options.drive();
    if (status !== "succeeded") {
      const hint = `the revision left the run ${status}, and was not pushed. Once the run has succeeded: ${again}`;
      return { ...end(hint, exitCodeOf(status)), rounds: rounds + 1 };
    }
  }
}

/** Looks at the pull request until there is something to act on or to report, or the time is up. */
async function follow(session: Session, { pull, head, branch }: Published, options: WatchOptions): Promise<Look> {
  const { site, id, github, remote } = session;
  const prompts = [...new StoredRun(site, id).state.nodes.values()].map(({ step }) =>
    step.kind === "agent" ? step.prompt : "",
  );
  const answered = (url: string): boolean => prompts.some((prompt) => prompt.includes(reviewTag(url)));
  const deadline = Date.now() + options.timeout;
  let trusted = head;
  let shown = "";
  for (let unchanged = 0; ; ) {
    let look: Look;
    let line: string;
    let next = 0;
    try {
      const standing = await readStanding(github, pull.number, answered);
      if (standing.state === "open" && standing.head !== trusted) {
        const tip = await remote.tip(branch);
        if (tip) await refuseIfRewritten(remote, branch, tip, head);
        trusted = tip?.commit ?? head;
      }
      // Just after a push, GitHub still answers with the commit before it, and with that commit's checks.
      const stale = standing.state === "open" && standing.head !== trusted;
      look = stale
        ? { status: "waiting", reasons: ["GitHub has not yet seen the push"] }
        : { ...assess(standing), standing };
      line = look.standing ? readinessLine(standing, look) : `${look.reasons[0]}.`;
    } catch (error) {
      if (!(error instanceof GitHubError) || error.retryAt === undefined) throw error;
      look = { status: "waiting", reasons: [error.message] };
      line = `${error.message} (still watching)`;
      next = error.retryAt;
    }
    unchanged = line === shown ? unchanged + 1 : 0;
    if (unchanged === 0) session.options.say(line);
    shown = line;
    if (isSettled(look, unchanged, options)) return look;
    next = Math.max(next, Date.now() + options.interval);
    // A success always gets its second look.
    const confirming = look.status === "ready" && unchanged === 0 && Date.now() < deadline + options.interval;
    if (next > deadline && !confirming) {
      if (look.status !== "ready") return look;
      return {
        ...look,
        status: "waiting",
        reasons: [`it was not ${options.until === "merged" ? "merged" : "steady"} in time`],
      };
    }
    await sleep(next - Date.now());
  }
}

function isSettled({ status, standing }: Look, unchanged: number, { until }: WatchOptions): boolean {
  switch (status) {
    case "merged":
    case "closed":
      return true;
    case "waiting":
      return false;
    // A quick check can pass before a slow one has been announced, so once is not enough.
    case "ready":
      return until === "ready" && unchanged >= 1;
    case "unverified":
      return until === "ready" && unchanged >= QUIET_LOOKS;
    // One revision should deal with every failure, so checks that still run are given a while.
    case "not-ready":
      return unchanged >= QUIET_LOOKS || !standing?.checks.some(({ result }) => result === "pending");
  }
}

/** A revision merges one commit. Others' commits go first, since nothing can be pushed without them. */
async function wanted(
  { github, remote }: Session,
  { pull, head, branch }: Published,
  standing: Snapshot,
): Promise<Wanted> {
  const theirs = standing.head === head ? undefined : await remote.tip(branch);
  const base = !theirs && standing.mergeable === false ? await remote.tip(standing.base) : undefined;
  const parts = await feedbackOn(github, pull.number, standing);
  if (theirs) parts.unshift(theirCommits(theirs).text);
  if (base)
    parts.unshift(`The pull request conflicts with ${standing.base}, which is now merged into these files. ${FIT}`);
  return { text: parts.join("\n\n"), merge: theirs ?? base };
}

const FIT = "Make the two fit together, keeping what each side meant to do.";

function theirCommits(merge: Revision): Wanted {
  return {
    text: `Others have pushed to the pull request's branch, and their commits are now merged into these files. ${FIT}`,
    merge,
  };
}
