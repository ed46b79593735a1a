import type { Revision } from "../../model/revision.ts";
import { withTimeout } from "../process/countdown.ts";
import { git } from "./command.ts";
import { setting } from "./config.ts";
import { digest } from "./files.ts";
import { outwaitLock } from "./refs.ts";
import { NARROW_FETCH, NO_PROMPTS } from "./remote.ts";
import { isAncestor, type Repository, resolveRevision } from "./repository.ts";

const FETCH_TIMEOUT_MS = 30_000;

/** The newer of a branch and its upstream. `branch` may also name a remote's branch, as in origin/main. */
export async function followedTip(
  repo: Repository,
  branch: string,
): Promise<{ revision: Revision } | { problem: string }> {
  const [local, upstream] = await Promise.all([
    resolveRevision(repo, `refs/heads/${branch}`),
    upstreamOf(repo, branch),
  ]);
  const remote = upstream && (await upstreamTip(repo, upstream));
  if (!local || !remote) {
    const revision = local ?? remote;
    return revision ? { revision } : { problem: `there is no branch named ${branch} to follow` };
  }
  if (local.commit === remote.commit || (await isAncestor(repo, remote.commit, local.commit)))
    return { revision: local };
  if (await isAncestor(repo, local.commit, remote.commit)) return { revision: remote };
  return { problem: `${branch} has diverged from its upstream on ${upstream.remote}; merge or rebase it first` };
}

interface Upstream {
  remote: string;
  ref: string;
  /** The user's remote-tracking ref, which crew reads and never moves. */
  tracking: string;
}

async function upstreamOf(repo: Repository, branch: string): Promise<Upstream | undefined> {
  const format = "--format=%(refname) %(upstream:remotename) %(upstream:remoteref) %(upstream)";
  const [name, remote, ref, tracking] = (await git(repo, ["for-each-ref", format, `refs/heads/${branch}`])).split(" ");
  if (name === `refs/heads/${branch}`)
    return remote && remote !== "." && ref && tracking ? { remote, ref, tracking } : undefined;
  // With no local branch of that name, as in a CI job's detached checkout, the remote's is meant.
  const [first = "", ...rest] = branch.split("/");
  const [from, short] = (await setting(repo, `remote.${first}.url`)) ? [first, rest.join("/")] : ["origin", branch];
  if (!(await setting(repo, `remote.${from}.url`))) return undefined;
  return { remote: from, ref: `refs/heads/${short}`, tracking: `refs/remotes/${from}/${short}` };
}

async function upstreamTip(repo: Repository, { remote, ref, tracking }: Upstream): Promise<Revision | undefined> {
  const own = `refs/crew/followed/${digest(tracking)}`;
  await outwaitLock(repo, own);
  const fetched = await withTimeout(FETCH_TIMEOUT_MS, (signal) =>
    git(repo, [...NARROW_FETCH, "--", remote, `+${ref}:${own}`], { env: NO_PROMPTS, signal }),
  ).then(
    () => true,
    () => false,
  );
  const ours = await resolveRevision(repo, own);
  if (fetched) return ours;
  const theirs = await resolveRevision(repo, tracking);
  return ours && theirs && (await isAncestor(repo, theirs.commit, ours.commit)) ? ours : (theirs ?? ours);
}
