// `crew export`: one file with a run's record and its commits.
import { renameSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { State } from "../core/state/state.ts";
import { openPool } from "../jobs/workspace/pool.ts";
import { messageOf, UserError } from "../model/errors.ts";
import { runRefs } from "../model/run.ts";
import { OwnedRun } from "../runs/store/owned.ts";
import type { Site } from "../runs/store/site.ts";
import { namesIn, statOf } from "../system/git/files.ts";
import { lfsPath, writePack } from "../system/git/pack.ts";
import { packParcel } from "../system/git/parcel.ts";
import { listRefs } from "../system/git/refs.ts";
import { type Repository, resolveObjects } from "../system/git/repository.ts";
import { type Contents, JOB_FILE, LFS, PACK } from "./export-contents.ts";
import { withStaging, writeExport } from "./export-file.ts";

export interface ExportOptions {
  output: string;
  /** Leave out the files of the base, which the other clone must then have. */
  thin?: boolean;
  /** Consent to exporting the uncommitted work that the run started from. */
  includeDirty?: boolean;
}

export interface Exported {
  run: string;
  file: string;
  bytes: number;
}

export async function exportRun(site: Site, id: string, options: ExportOptions): Promise<Exported> {
  const file = resolve(site.cwd, options.output);
  if (statOf(file) && !statSync(file).isFile()) throw new UserError(`--output ${file} is not a regular file`);
  // Owning the run keeps it still, and drops a torn last record.
  const run = await OwnedRun.take(site, id, false);
  if (!(run instanceof OwnedRun)) {
    throw new UserError(
      `run ${id} is being driven by process ${run.owner.pid}`,
      `let it end, or stop it first: crew cancel ${id} (it can be resumed)`,
    );
  }
  const draft = `${file}.${process.pid}.tmp`;
  try {
    run.readInbox(false);
    const { state, paths } = run;
    if (state.manifest.git?.dirty && !options.includeDirty) {
      throw new UserError(
        `run ${id} started from your uncommitted and untracked files, and the export would hold them`,
        "add --include-dirty if they may leave this machine",
      );
    }
    const jobFiles = namesIn(paths.folder)
      .flatMap((folder) => namesIn(join(paths.folder, folder)).map((name) => `${folder}/${name}`))
      .filter((name) => JOB_FILE.test(name) && statOf(join(paths.folder, name))?.isFile());
    const sources = new Map(["run.json", "journal.jsonl", ...jobFiles].map((name) => [name, join(paths.folder, name)]));
    const repo = state.manifest.git && site.repo;
    if (repo) await openPool(repo, site.home).rescue();
    await withStaging(site, async (staging) => {
      const git = repo && (await packRun(repo, state, options.thin ?? false, join(staging, PACK), sources));
      await writeExport(draft, { run: id, git }, sources).catch((error: unknown) => {
        throw error instanceof UserError ? error : new UserError(`cannot write ${file}: ${messageOf(error)}`);
      });
    });
    renameSync(draft, file);
    return { run: id, file, bytes: statSync(file).size };
  } finally {
    if (statOf(draft)) rmSync(draft);
    run.release();
  }
}

/** The commits that a run may yet need, as far as `repo` has them. Reused work has no ref of this run. */
export async function commitsInUse(repo: Repository, { nodes, follow }: State): Promise<string[]> {
  const named = [...nodes.values()].flatMap(({ progress: { work, carry, artifacts, received } }) => [
    work?.commit,
    carry?.commit,
    artifacts,
    ...received,
  ]);
  const ids = [...new Set([...named, follow.pending?.commit])].filter((id) => id !== undefined);
  return (await resolveObjects(repo, ids)).filter((id) => id !== undefined);
}

/** Adds what it made to `sources`. */
async function packRun(
  repo: Repository,
  state: State,
  thin: boolean,
  file: string,
  sources: Map<string, string>,
): Promise<Contents["git"]> {
  const { manifest, head, root } = state;
  const base = root.scope.start.commit;
  // No other clone has a snapshot of uncommitted work, only the commit under it.
  const [anchor, tip] = await resolveObjects(repo, [manifest.git?.dirty ? `${base}^` : base, head.commit]);
  if (!anchor || !tip) throw new UserError(`the commits of run ${manifest.id} are no longer in this repository`);
  const refs = await listRefs(repo, runRefs(manifest.id));
  const tips = [tip, ...refs.values(), ...(await commitsInUse(repo, state))];
  const parcel = await packParcel(repo, { tips, known: [anchor] });
  const { edges, lfs } = await writePack(repo, { tips: tips.concat(parcel ?? []), anchor, thin, file });
  sources.set(PACK, file);
  for (const id of lfs) sources.set(LFS + id, lfsPath(repo, id));
  return { refs: Object.fromEntries(refs), edges, thin, parcel };
}
