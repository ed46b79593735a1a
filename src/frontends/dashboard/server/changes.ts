// The changes of a run or of one attempt. The commits come from the journal, never from the request.

import { HTTPException } from "hono/http-exception";
import { secretNames } from "../../../core/jobs/actions.ts";
import type { State } from "../../../core/state/state.ts";
import type { Site } from "../../../runs/store/site.ts";
import { findSecrets } from "../../../secrets/secrets.ts";
import { configFlags, git } from "../../../system/git/command.ts";
import { lineCounts } from "../../../system/git/line-counts.ts";
import { comparisons } from "../../../system/git/submodules.ts";
import type { ChangedFile, Patch } from "../../../views/dashboard/protocol.ts";

const MAX_PATCH_CHARACTERS = 300_000;

/** With neither, the whole run. */
export interface Whose {
  step?: string;
  job?: number;
}

export async function changedFiles({ repo }: Site, state: State, whose: Whose): Promise<ChangedFile[]> {
  const range = rangeOf(state, whose);
  const files = repo && range ? await lineCounts(repo, range.base, range.commit, false) : [];
  return files.map(({ path, added, deleted }) => ({ path, added, removed: deleted }));
}

export async function patchOf({ repo, env }: Site, state: State, whose: Whose, path: string): Promise<Patch> {
  const range = rangeOf(state, whose);
  const all = repo && range ? await comparisons(repo, range.base, range.commit) : [];
  const within = all.findLast(({ prefix }) => path.startsWith(prefix));
  if (!within) return { text: "", cut: false };
  // Git treats larger files as binary, which bounds what is held in memory here.
  const settings = [...configFlags(["core.bigFileThreshold=8m"]), "--literal-pathspecs"];
  const subject = ["--end-of-options", within.from, within.to, "--", path.slice(within.prefix.length)];
  const patch = await git(within.repo, [...settings, "diff-tree", "-r", "--no-renames", "--patch", ...subject]);
  const text = findSecrets(env, secretNames(state.manifest.workflow)).mask(patch);
  return { text: text.slice(0, MAX_PATCH_CHARACTERS), cut: text.length > MAX_PATCH_CHARACTERS };
}

function rangeOf(state: State, { step, job }: Whose): { base: string; commit: string } | undefined {
  const base = state.manifest.git?.base.commit;
  if (!base) return undefined;
  if (step === undefined) return { base, commit: state.head.commit };
  const work = state.history.get(step)?.find((attempt) => attempt.job.id === job)?.result?.work;
  if (!work) throw new HTTPException(404, { message: "that attempt changed no file" });
  return work;
}
