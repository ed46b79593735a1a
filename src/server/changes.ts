// The changes of a run or of one attempt. The commits come from the journal, never from the request.

import { HTTPException } from "hono/http-exception";
import { secretNames } from "../core/actions.ts";
import type { State } from "../core/state.ts";
import { configFlags, git } from "../git/command.ts";
import { parseNumstat } from "../git/line-counts.ts";
import type { Site } from "../runtime/site.ts";
import { findSecrets } from "../secrets/secrets.ts";
import type { ChangedFile, Patch } from "../views/dashboard/protocol.ts";

const MAX_PATCH_CHARACTERS = 300_000;

/** With neither, the whole run. */
export interface Whose {
  step?: string;
  job?: number;
}

export async function changedFiles(site: Site, state: State, whose: Whose): Promise<ChangedFile[]> {
  const files = parseNumstat(await diff(site, state, whose, ["--numstat", "-z"], []));
  return files.map(({ path, added, deleted }) => ({ path, added, removed: deleted }));
}

export async function patchOf(site: Site, state: State, whose: Whose, path: string): Promise<Patch> {
  const secrets = findSecrets(site.env, secretNames(state.manifest.workflow));
  const text = secrets.mask(await diff(site, state, whose, ["--patch"], [path]));
  return { text: text.slice(0, MAX_PATCH_CHARACTERS), cut: text.length > MAX_PATCH_CHARACTERS };
}

async function diff(
  { repo }: Site,
  state: State,
  { step, job }: Whose,
  format: string[],
  paths: string[],
): Promise<string> {
  const base = state.manifest.git?.base.commit;
  if (!repo || !base) return "";
  const range =
    step === undefined
      ? { base, commit: state.head.commit }
      : state.history.get(step)?.find((attempt) => attempt.job.id === job)?.result?.work;
  if (!range) throw new HTTPException(404, { message: "that attempt changed no file" });
  // Git treats larger files as binary, which bounds what is held in memory here.
  const settings = [...configFlags(["core.bigFileThreshold=8m"]), "--literal-pathspecs"];
  const revisions = ["--end-of-options", range.base, range.commit];
  return git(repo, [...settings, "diff-tree", "-r", "--no-renames", ...format, ...revisions, "--", ...paths]);
}
