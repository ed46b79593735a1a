import { openSession, type Published, type PublishOptions, publish } from "../integrations/github/publish.ts";
import type { WatchOptions } from "../integrations/github/watch.ts";
import type { Site } from "./site.ts";

export interface PullRequest {
  url: string;
  number: number;
  created: boolean;
  branch: string;
  into: string;
  head: string;
}

export interface Watching extends PublishOptions, Omit<WatchOptions, "onPublished"> {
  onPublished(pull: PullRequest): void;
}

interface Watched extends Partial<PullRequest> {
  status: string;
  reasons: string[];
  rounds: number;
  mergeable: boolean | null;
  checks: object[];
  reviews: object[];
  hint?: string;
  exitCode: number;
}

/** Pushes the run, and opens or updates its pull request. */
export async function openPullRequest(site: Site, id: string, options: PublishOptions): Promise<PullRequest> {
  return describe(await publish(await openSession(site, id, options)));
}

/** As `openPullRequest`, and then has the team revise the run until the pull request is ready. */
export async function watchPullRequest(site: Site, id: string, options: Watching): Promise<Watched> {
  const { watch } = await import("../integrations/github/watch.ts");
  const { status, reasons, rounds, published, standing, hint, exitCode } = await watch(
    await openSession(site, id, options),
    { ...options, onPublished: (each) => options.onPublished(describe(each)) },
  );
  return {
    ...(published && describe(published)),
    status,
    reasons,
    rounds,
    mergeable: standing?.mergeable ?? null,
    checks: (standing?.checks ?? []).map(({ name, result, state, url }) => ({ name, result, state, url })),
    reviews: (standing?.reviews ?? []).map(({ author, verdict, url }) => ({ author, verdict, url })),
    hint,
    exitCode,
  };
}

function describe({ pull, created, branch, head }: Published): PullRequest {
  return { url: pull.html_url, number: pull.number, created, branch, into: pull.base.ref, head };
}
