// The record of a checkout that is being moved, and its repair when the move ends, well or not.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../model/errors.ts";
import { errorCode } from "../process/files.ts";
import { acquireLock, type Lock } from "../process/lock.ts";
import { stopLeftovers } from "../process/run.ts";
import { fields, git, type Place, terminated } from "./command.ts";
import { statOf } from "./files.ts";
import { readRef } from "./refs.ts";
import { currentBranch, ownGitDir, type Repository, repositoryAt } from "./repository.ts";
import { ABSENT, buildTree, type Difference, differences, GITLINK, setEntries } from "./trees.ts";

export interface Move {
  branch: string;
  from: string;
  to: string;
}

/** On disk for as long as a checkout may be half-way, so that the next process can set it right. */
export interface Intent extends Move {
  root: string;
  /** The changed paths that had a file beforehand. Absent until files may have been written. */
  present?: string[];
}

/** The content of an index.lock that is crew's. */
const OWN_LOCK = "Held by crew merge. If that was killed, run it again.\n";

/** Finishes or undoes the move of a process that was killed, and says which. */
export async function recoverAdvance(repo: Repository): Promise<string | undefined> {
  const taken = existsSync(deskOf(repo).intent) ? await takeDesk(repo) : undefined;
  const outcome = taken && (await setRight(repo).finally(taken.release));
  return outcome && `An earlier merge was cut short, and has been ${outcome}`;
}

export function deskOf({ gitDir }: Repository): { folder: string; intent: string; index: string } {
  const folder = join(gitDir, "crew/merge");
  return { folder, intent: join(folder, "intent.json"), index: join(folder, "index") };
}

export async function takeDesk(repo: Repository): Promise<Lock | undefined> {
  const taken = acquireLock(deskOf(repo).folder);
  if ("owner" in taken) return undefined;
  if (taken.lock.previous) await stopLeftovers(taken.lock.previous);
  return taken.lock;
}

/** Brings the checkout in line with its branch, however far the move got. It can itself be cut short and repeated. */
export async function setRight(repo: Repository): Promise<"completed" | "undone" | undefined> {
  const desk = deskOf(repo);
  if (!existsSync(desk.intent)) return undefined;
  const { root, branch, from, to, present }: Intent = JSON.parse(readFileSync(desk.intent, "utf8"));
  const checkout = existsSync(root) ? repositoryAt(root, repo.env) : undefined;
  let outcome: "completed" | "undone" | undefined;
  if (checkout) {
    const index = indexOf(checkout);
    const held =
      statOf(`${index}.lock`)?.size === OWN_LOCK.length && readFileSync(`${index}.lock`, "utf8") === OWN_LOCK;
    const [tip, current] = await Promise.all([readRef(repo, `refs/heads/${branch}`), currentBranch(checkout)]);
    // A person who has since committed or switched has settled it their own way.
    if (present && current === branch && tip === to && existsSync(desk.index)) {
      // Without the lock they may have staged something, which the prepared index would drop.
      if (held) renameSync(desk.index, index);
      else await stageMove(checkout, { branch, from, to });
      outcome = "completed";
    } else if (present && current === branch && (held ? tip !== to : tip === from)) {
      await putBack(checkout, await differences(repo, from, to), new Set(present));
      outcome = "undone";
    }
    if (held) rmSync(`${index}.lock`);
  }
  for (const file of [desk.index, `${desk.index}.lock`, desk.intent]) rmSync(file, { force: true });
  return outcome;
}

/** Leaves alone the entries that are no longer those of `from`. */
async function stageMove(checkout: Repository, { from, to }: Move): Promise<void> {
  const staged = new Set(fields(await git(checkout, ["diff-index", "--cached", "-z", "--name-only", from, "--"])));
  await setEntries(
    checkout,
    (await differences(checkout, from, to)).filter(({ path }) => !staged.has(path)),
  );
}

export function indexOf(checkout: Repository): string {
  return join(ownGitDir(checkout.root) ?? checkout.gitDir, "index");
}

export function takeLock(lock: string): void {
  try {
    writeFileSync(lock, OWN_LOCK, { flag: "wx" });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    throw new UserError(`another git process holds ${lock}`, "wait for it to end; if none is running, remove the file");
  }
}

export function refresh(place: Place): Promise<string> {
  return git(place, ["update-index", "-q", "--ignore-submodules", "--refresh"], { allow: [1] });
}

/** Undoes a switch that may have got only part of the way. A file that holds neither version is left alone. */
async function putBack(checkout: Repository, changes: Difference[], present: Set<string>): Promise<void> {
  const written = changes.filter(({ after }) => after.mode !== ABSENT && after.mode !== GITLINK);
  // git was stopped between making the file and filling it.
  const isBegun = (path: string): boolean =>
    statOf(join(checkout.root, path))?.size === 0 && statOf(join(checkout.root, path))?.isFile() === true;
  await buildTree(checkout, async (scratch) => {
    await setEntries(scratch, written);
    await refresh(scratch);
    const other = new Set(fields(await git(scratch, ["diff-files", "-z", "--name-only"])));
    // To git these are now tracked and unchanged, so it removes them, with the folders that they leave empty.
    const ours = written.map(({ path }) => path).filter((path) => !other.has(path) || isBegun(path));
    const remove = ["--literal-pathspecs", "rm", "-qf", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
    if (ours.length > 0) await git(scratch, remove, { stdin: terminated(ours) });
    const missing = changes.filter(({ path }) => present.has(path) && !statOf(join(checkout.root, path)));
    await setEntries(
      scratch,
      missing.map(({ path, before }) => ({ path, after: before })),
    );
    await git(scratch, ["checkout-index", "-z", "--stdin"], { stdin: terminated(missing.map(({ path }) => path)) });
  });
}
