// What every way of delivering a run requires of it.

import type { State } from "../core/state/state.ts";
import { refuseIfRejected } from "../core/steering/requests.ts";
import { UserError } from "../model/errors.ts";
import type { Revision } from "../model/revision.ts";
import type { Manifest } from "../model/run.ts";
import { requireHead } from "../runs/store/changes.ts";
import { readRef } from "../system/git/refs.ts";
import type { Repository } from "../system/git/repository.ts";

export type Deliverable = NonNullable<Manifest["git"]> & { repo: Repository; head: Revision };

/** Throws a UserError unless the run succeeded, was not rejected, and has changes on a branch that nobody moved. */
export async function assertDeliverable(state: State, repo: Repository | undefined): Promise<Deliverable> {
  const { manifest, ended, head } = state;
  const { id, git } = manifest;
  refuseIfRejected(state);
  if (!git || !repo) throw new UserError(`run ${id} worked in place (isolation: none), so it has no branch to deliver`);
  if (ended?.status !== "succeeded") {
    const how = ended && ended.status !== "waiting" ? `ended as ${ended.status}` : "has not finished";
    throw new UserError(
      `run ${id} ${how}, and only a run that succeeded is delivered`,
      `see what it needs: crew status ${id}`,
    );
  }
  if (head.tree === git.base.tree) throw new UserError(`run ${id} changed no file, so there is nothing to deliver`);
  const tip = await readRef(repo, `refs/heads/${git.branch}`);
  if (tip !== head.commit) {
    await requireHead(repo, state);
    const keep = tip ? `git branch kept ${git.branch} && ` : "";
    throw new UserError(
      `${git.branch} ${tip ? "has been moved from" : "has been deleted. It held"} the commit that run ${id} verified`,
      `put it back: ${keep}git branch -f ${git.branch} ${head.commit}`,
    );
  }
  return { ...git, repo, head };
}
