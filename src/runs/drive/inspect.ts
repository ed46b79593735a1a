// What the closeout has to know about the history of the run's branch.
import { nodeOf } from "../../core/state/nodes.ts";
import type { State } from "../../core/state/state.ts";
import type { EventBody, EventOf } from "../../model/events.ts";
import { git } from "../../system/git/command.ts";
import { changesBetween } from "../../system/git/commits.ts";
import { countCommits, type Repository, resolveRevision } from "../../system/git/repository.ts";
import { matcher } from "../../workflow/graph/glob.ts";

export async function inspect(
  repo: Repository,
  state: State,
  { step, from, changed }: Omit<EventOf<"inspection-started">, "at">,
): Promise<EventBody> {
  const node = nodeOf(state, step);
  const head = (node.parent ? (node.progress.revision ?? state.head) : state.head).commit;
  const [changes, undone, behind] = await Promise.all([
    changed.length > 0 ? changesBetween(repo, from, head) : [],
    state.landed.length > 1 ? undoneCommits(repo, from, head) : [],
    node.parent ? 0 : commitsBehind(repo, state),
  ]);
  const unchanged = changed.filter((glob) => !changes.some(({ path }) => matcher([glob])(path)));
  return { type: "inspection-finished", step, head, unchanged, undone, behind };
}

/** Commits all of whose paths have ended up as they were before it. */
async function undoneCommits(repo: Repository, from: string, head: string): Promise<string[]> {
  const flags = ["-z", "--raw", "--no-abbrev", "--no-renames", "--first-parent", "--no-show-signature", "--format=%H"];
  const fields = (await git(repo, ["log", ...flags, `${from}..${head}`, "--"])).split("\0");
  const final = new Map<string, string>();
  const commits: { id: string; undone?: boolean }[] = [];
  // Newest first, so the first state seen of a path is its final one.
  for (let index = 0; index < fields.length; index++) {
    const field = (fields[index] as string).trim();
    const commit = commits.at(-1);
    if (!field.startsWith(":") || !commit) {
      commits.push({ id: field });
      continue;
    }
    const [oldMode, newMode, oldBlob, newBlob] = field.slice(1).split(" ");
    const path = fields[++index] as string;
    if (!final.has(path)) final.set(path, `${newMode} ${newBlob}`);
    commit.undone = commit.undone !== false && final.get(path) === `${oldMode} ${oldBlob}`;
  }
  return commits.flatMap(({ id, undone }) => (undone ? [id] : []));
}

async function commitsBehind(repo: Repository, { manifest, head }: State): Promise<number> {
  const branch = manifest.git?.baseBranch;
  const tip = branch === undefined ? undefined : await resolveRevision(repo, branch);
  return tip && tip.commit !== manifest.git?.base.commit ? countCommits(repo, head.commit, tip.commit) : 0;
}
