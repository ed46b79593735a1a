// Carries commits from one clone to another as a pack. A bundle could not hold a commit without its history.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../model/errors.ts";
import { writeAtomically } from "../process/files.ts";
import { git } from "./command.ts";
import { type Repository, resolveObjects } from "./repository.ts";

export interface Packed {
  /** Commits at which the pack's history ends. */
  edges: string[];
  /** The edges and their files are left out, so the receiver must have them. */
  thin: boolean;
}

/** Packs what `tips` add to `anchor`, and unless `thin` the commits that this stands on. Names the LFS files in it. */
export async function writePack(
  repo: Repository,
  { tips, anchor, thin, file }: { tips: string[]; anchor: string; thin: boolean; file: string },
): Promise<Packed & { lfs: string[] }> {
  const range = lines([...tips, `^${anchor}`]);
  const listed = words(await git(repo, ["rev-list", "--boundary", "--stdin"], { stdin: range }));
  const cut = new Set(shallowCommits(repo));
  const reached = listed.filter((line) => line.startsWith("-") || cut.has(line)).map((line) => line.replace("-", ""));
  const edges = [...new Set([anchor, ...reached])];
  const limits = edges.map((edge) => (thin ? `^${edge}` : `--shallow ${edge}`));
  const stdin = lines(thin ? [...tips, ...limits] : [...limits, ...tips, ...edges]);
  const args = ["-c", "pack.packSizeLimit=0", "pack-objects", "-q", "--revs", "--delta-base-offset", file];
  renameSync(`${file}-${await git(repo, args, { stdin })}.pack`, file);
  return { edges, thin, lfs: await lfsFilesIn(repo, range) };
}

export function lfsPath(repo: Repository, id: string): string {
  return join(repo.gitDir, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id);
}

/** Faults that old, honest histories have. */
const TOLERATED = [
  "zeroPaddedFilemode",
  "badTimezone",
  "badDate",
  "badEmail",
  "missingEmail",
  "missingSpaceBeforeDate",
];

/**
 * Checks a pack away from the repository's own objects: each object, and that nothing under `tips` is missing.
 * `view` sees both. `admit` moves the pack in, and gives a way to take that back.
 */
export async function inspectPack(
  repo: Repository,
  file: string,
  { edges, thin, tips }: Packed & { tips(view: Repository): Promise<string[]> },
): Promise<{ view: Repository; admit(): () => void }> {
  const known = await resolveObjects(repo, edges);
  const absent = edges.filter((_, index) => !known[index]);
  const shallow = shallowCommits(repo);
  const fetchFirst = (commits: string[]): UserError =>
    new UserError(
      "this clone lacks the history that the run stands on",
      `fetch it, then import again: git fetch ${shallow.length > 0 ? "--depth=1 " : ""}origin ${commits.join(" ")}`,
    );
  if (thin && absent.length > 0) throw fetchFirst(absent);

  const objects = join(dirname(file), "objects");
  for (const folder of ["info", "pack"]) mkdirSync(join(objects, folder), { recursive: true });
  writeFileSync(join(objects, "info/alternates"), `${join(repo.gitDir, "objects")}\n`);
  const boundary = join(objects, "shallow");
  const view = { ...repo, env: { ...repo.env, GIT_OBJECT_DIRECTORY: objects, GIT_SHALLOW_FILE: boundary } };
  const held = join(objects, "pack/pack-incoming");
  renameSync(file, `${held}.pack`);
  writeFileSync(boundary, lines([...shallow, ...edges]));
  const strict = `--strict=${TOLERATED.map((fault) => `${fault}=ignore`).join(",")}`;
  const name = await git(view, ["index-pack", strict, `${held}.pack`]);

  const cuts: string[] = [];
  for (const edge of absent) {
    const [header = ""] = (await git(view, ["cat-file", "commit", edge])).split("\n\n", 1);
    const parents = header.match(/(?<=^parent )\w+$/gm) ?? [];
    if ((await resolveObjects(repo, parents)).includes(undefined)) cuts.push(edge);
  }
  // A shallow clone can take one more commit without its parents. A whole one is never made shallow.
  if (cuts.length > 0 && shallow.length === 0) throw fetchFirst(cuts);
  writeFileSync(boundary, lines([...shallow, ...cuts]));
  await git(view, ["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"], {
    stdin: lines(await tips(view)),
  });

  const admit = (): (() => void) => {
    const home = join(repo.gitDir, "objects/pack", `pack-${name}`);
    const parts = existsSync(`${home}.idx`) ? [] : [".pack", ".idx"];
    const setShallow = (commits: string[]): void => {
      if (cuts.length > 0) writeAtomically(join(repo.gitDir, "shallow"), lines(commits));
    };
    mkdirSync(dirname(home), { recursive: true });
    setShallow([...shallowCommits(repo), ...cuts]);
    for (const part of parts) renameSync(held + part, home + part);
    return () => {
      for (const part of parts.toReversed()) rmSync(home + part, { force: true });
      setShallow(shallowCommits(repo).filter((commit) => !cuts.includes(commit)));
    };
  };
  return { view, admit };
}

/** The ids of the LFS files that a range of commits adds, as far as this clone has them. */
async function lfsFilesIn(repo: Repository, range: string): Promise<string[]> {
  if (!existsSync(join(repo.gitDir, "lfs/objects"))) return [];
  const smallBlobs = ["--filter=object:type=blob", "--filter=blob:limit=1k", "--filter-provided-objects"];
  const blobs = await git(repo, ["rev-list", "--objects", "--no-object-names", ...smallBlobs, "--stdin"], {
    stdin: range,
  });
  const texts = await git(repo, ["cat-file", "--batch"], { stdin: lines(words(blobs)) });
  return [...new Set(texts.match(/(?<=^oid sha256:)[0-9a-f]{64}$/gm))].filter((id) => existsSync(lfsPath(repo, id)));
}

function shallowCommits({ gitDir }: Repository): string[] {
  const file = join(gitDir, "shallow");
  return existsSync(file) ? words(readFileSync(file, "utf8")) : [];
}

function lines(items: string[]): string {
  return items.map((item) => `${item}\n`).join("");
}

function words(text: string): string[] {
  return text.split("\n").filter(Boolean);
}
