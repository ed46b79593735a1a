// The branch that a backlog's work starts from and goes into.
import type { Delivered } from "../../core/backlog/events.ts";
import type { Attempt } from "../../core/backlog/ledger.ts";
import type { Listed } from "../../core/backlog/scene.ts";
import { branchTip } from "../../delivery/merge-candidate.ts";
import type { Backlog, Way } from "../../model/backlog.ts";
import { UserError } from "../../model/errors.ts";
import type { Revision } from "../../model/revision.ts";
import { oneLine } from "../../model/text.ts";
import { git } from "../../system/git/command.ts";
import { commitTree } from "../../system/git/commits.ts";
import { mergeOnto } from "../../system/git/merge.ts";
import { isAncestor, type Repository, resolveRevision } from "../../system/git/repository.ts";
import { joined } from "../../views/text.ts";

const TRAILER = /^Crew-Ticket: (.+) \(run (\S+), text (\w+)\)$/gm;

/** A pull request's work starts from what the remote has, since that is where the others are merged. */
export async function tipOf(repo: Repository, { remote }: Backlog, into: string, way: Way): Promise<Revision> {
  const tip =
    way === "pr"
      ? await new (await import("../../integrations/forges/remote.ts")).Remote(repo, remote).tip(into)
      : await branchTip(repo, into);
  if (tip) return tip;
  throw new UserError(
    `there is no branch ${oneLine(into)} ${way === "pr" ? `on ${remote}` : "with a commit"}`,
    "make it, or name another in the backlog's `into`",
  );
}

/** The tip together with the work that has only been delivered to branches. */
export async function stacked(
  repo: Repository,
  tip: Revision,
  heads: string[],
): Promise<Revision | { conflicts: string[] }> {
  let base = tip;
  for (const commit of heads) {
    const head = await resolveRevision(repo, commit);
    if (!head) throw new UserError(`the commit ${commit.slice(0, 10)} that it depends on is gone`);
    if (await isAncestor(repo, commit, base.commit)) continue;
    if (await isAncestor(repo, base.commit, commit)) base = head;
    else {
      const { tree, conflicts } = await mergeOnto(repo, base, commit);
      if (conflicts.length > 0) return { conflicts };
      base = await commitTree(repo, tree, [base.commit, commit], "Merge the work that a ticket depends on");
    }
  }
  return base;
}

/**
 * A commit-msg hook knows a merge by git's own words. The last line tells every clone, and a service that was killed,
 * that the ticket has been merged.
 */
export function mergeMessage({ id, title, closes }: Listed, { run, digest }: Attempt): string {
  const subject = `Merge branch 'crew/${run}' (${oneLine(`${id}: ${title}`, 100)})`;
  return joined([subject, closes, `Crew-Ticket: ${id} (run ${run}, text ${digest})`], "\n\n");
}

export async function mergedTickets(repo: Repository, into: string): Promise<Map<string, Delivered>> {
  const tip = await branchTip(repo, into);
  const args = [
    "log",
    "--merges",
    "--reverse",
    "--no-show-signature",
    "--grep=^Crew-Ticket: ",
    "--basic-regexp",
    "--format=%B",
  ];
  const log = tip ? await git(repo, [...args, tip.commit, "--"]) : "";
  return new Map(
    [...log.matchAll(TRAILER)].map(([, id = "", run = "", digest = ""]) => [
      id,
      { how: "merge", where: into, run, digest },
    ]),
  );
}
