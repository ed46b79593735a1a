// `crew import`: everything is unpacked and checked aside, and only then moved in.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../model/errors.ts";
import { oneLine } from "../model/text.ts";
import { type RunPaths, runPaths } from "../runs/journal/store.ts";
import type { Site } from "../runs/store/site.ts";
import type { StoredRun } from "../runs/store/stored.ts";
import { namesIn } from "../system/git/files.ts";
import { lfsPath } from "../system/git/pack.ts";
import { resolveRevision } from "../system/git/repository.ts";
import { acquireLock } from "../system/process/lock.ts";
import { type Contents, JOB_FILE, LFS } from "./export-contents.ts";
import { readExport, withStaging } from "./export-file.ts";
import { checkedRecord } from "./import-check.ts";
import { prepareCommits, type Undo } from "./import-commits.ts";

export interface Imported {
  run: string;
  /** `unchanged`: this clone has the same state of the run, or a later one. */
  outcome: "added" | "updated" | "unchanged";
}

export async function importRun(site: Site, path: string): Promise<Imported> {
  const file = resolve(site.cwd, path);
  if (!existsSync(file) || statSync(file).isDirectory()) throw new UserError(`there is no file ${path}`);
  try {
    return await withStaging(site, async (staging) => {
      const unpacked = join(staging, "unpacked");
      mkdirSync(unpacked);
      const contents = await readExport(file, unpacked);
      const { folder, inbox, imported } = runPaths(staging, contents.run);
      mkdirSync(inbox, { recursive: true, mode: 0o700 });
      for (const name of ["run.json", "journal.jsonl", ...jobFiles(contents)])
        move(join(unpacked, name), join(folder, name));
      const incoming = await checkedRecord(staging, contents);
      writeFileSync(imported, `${incoming.events.length}`);
      return install(site, incoming, contents, unpacked);
    });
  } catch (error) {
    const hint = error instanceof UserError && !error.message.includes("/transfer/") ? error.hint : undefined;
    throw new UserError(`cannot import ${path}: ${oneLine(messageOf(error), 600)}`, hint ?? "nothing was changed");
  }
}

async function install(site: Site, incoming: StoredRun, contents: Contents, unpacked: string): Promise<Imported> {
  const { id, state } = incoming;
  const here = runPaths(site.store, id);
  const top = site.repo?.root ?? site.cwd;
  if (!contents.git && !`${resolve(state.manifest.root)}/`.startsWith(`${top}/`))
    throw new UserError(`run ${id} works in place in ${state.manifest.root}, and can be imported only there`);
  const known = existsSync(here.manifest);
  const taken = known ? acquireLock(here.lock) : undefined;
  if (taken && "owner" in taken) throw new UserError(`process ${taken.owner.pid} is working on run ${id} here`);
  const undos: Undo[] = [];
  try {
    // The same state again brings back commits that git has pruned here.
    const pruned = contents.git && site.repo && !(await resolveRevision(site.repo, state.head.commit));
    const ahead = !known || isAhead(incoming.paths, here, id);
    if (!ahead && !pruned) return { run: id, outcome: "unchanged" };
    const admit = contents.git && (await prepareCommits(site, state, contents.git, unpacked));
    const add = (from: string, to: string): void => {
      if (existsSync(to)) return;
      move(from, to);
      undos.push(() => rmSync(to, { force: true }));
    };
    for (const { name, sha256 } of contents.files)
      if (site.repo && name.startsWith(LFS)) add(join(unpacked, name), lfsPath(site.repo, sha256));
    await admit?.(undos);
    if (!site.repo) writeFileSync(join(site.store, ".gitignore"), "*\n");
    if (!ahead) return { run: id, outcome: "updated" };
    // One rename makes the import count: of the folder, or of the longer journal.
    if (!known) {
      if (!namesIn(here.folder).includes("run.json")) rmSync(here.folder, { recursive: true, force: true });
      move(incoming.paths.folder, here.folder);
      return { run: id, outcome: "added" };
    }
    for (const name of jobFiles(contents)) add(join(incoming.paths.folder, name), join(here.folder, name));
    renameSync(incoming.paths.imported, here.imported);
    renameSync(incoming.paths.journal, here.journal);
    return { run: id, outcome: "updated" };
  } catch (error) {
    for (const undo of undos.toReversed()) await undo();
    throw error;
  } finally {
    taken?.lock.release();
  }
}

/** Whether the incoming journal goes on from the one here. Throws if neither continues the other. */
function isAhead(incoming: RunPaths, here: RunPaths, id: string): boolean {
  const theirs = readFileSync(incoming.journal);
  const stored = readFileSync(here.journal);
  const ours = stored.subarray(0, stored.lastIndexOf("\n") + 1);
  const shared = Math.min(theirs.length, ours.length);
  const sameStart = readFileSync(incoming.manifest).equals(readFileSync(here.manifest));
  if (sameStart && theirs.subarray(0, shared).equals(ours.subarray(0, shared))) return theirs.length > shared;
  throw new UserError(
    `run ${id} has gone on differently in this clone`,
    `to replace it, keep a copy and drop it first: crew export ${id} --output kept.crew && crew clean ${id} --force`,
  );
}

function jobFiles({ files }: Contents): string[] {
  return files.map(({ name }) => name).filter((name) => JOB_FILE.test(name));
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}
