// Which files a set-up made its output from. Access times tell, whatever program did the reading.
import { lutimesSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digestFile, namesIn, parentsOf, statOf } from "../../system/git/files.ts";
import { ABSENT, type Difference } from "../../system/git/trees.ts";
import { type Checkout, type RawPath, raw, readable } from "./checkout.ts";
import { affectsSetup } from "./package-managers.ts";

export interface SetupInputs {
  read: string[];
  /** Folders where a file that comes or goes matters too. The top is "". */
  listed: string[];
  /** Folders directly in those, where it does not. */
  unlisted: string[];
}

export interface Accesses {
  /** Holds every file where the file system keeps no access times, and then `sure` is false. */
  read: string[];
  sure: boolean;
  listed: string[];
  /** All tracked folders. */
  folders: string[];
}

/** Starts noting what is read. Call the result once set-up has ended, before anything else reads the files. */
export async function watchAccess(
  checkout: Checkout,
  copied: string[],
  probe: string,
): Promise<() => Promise<Accesses>> {
  const tracked = await checkout.tracked();
  const files = [...tracked, ...copied.map(raw)];
  const folders = ["", ...new Set(tracked.flatMap(parentsOf))];
  const probeFolder = join(probe, "..");
  for (const path of [probe, probeFolder, ...[...files, ...folders].map((path) => checkout.file(path))]) forget(path);
  readFileSync(probe);
  readdirSync(probeFolder);
  const sure = accessed(probe);
  const sureOfFolders = accessed(probeFolder);

  return async () => {
    const seen = (path: RawPath): boolean => accessed(checkout.file(path));
    const listed = sureOfFolders ? folders.filter(seen) : folders;
    const read = sure ? files.filter(seen) : files;
    // Setting a file's times makes git doubt it.
    await checkout.run(["update-index", "-q", "--ignore-submodules", "--refresh"], { allow: [1] });
    return { read: read.map(readable), sure, listed: listed.map(readable), folders: folders.map(readable) };
  };
}

/** A build also asks for files by name, such as a `.babelrc`, and does so beside the sources that it finds. */
export function buildInputs({ read, listed, folders }: Accesses, command: string): SetupInputs {
  const found = read.filter((path) => !command.includes(path));
  return inputsOf(read, new Set([...listed, ...sourceFolders(found)]), folders);
}

/** Installers read these for a package's description. */
const ABOUT = /(^|\/)(README|(UN)?LICEN[CS]E|AUTHORS|NOTICE)(-\w+)?(\.(md|markdown|rst|txt))?$/i;

/**
 * Installers look through folders for manifests, and at the first line of `programs`. Only a folder that they took
 * sources from, as for a `file:` dependency, is an input.
 */
export function installInputs({ read, listed, folders }: Accesses, programs: string[]): SetupInputs {
  const used = read.filter((path) => !ABOUT.test(path) && !programs.includes(path));
  const sources = new Set(sourceFolders(used));
  const taken = listed.filter((path) => path && [path, ...parentsOf(path)].some((above) => sources.has(above)));
  return inputsOf(used, new Set(taken), folders);
}

const folderOf = (path: string): string => parentsOf(path).at(-1) ?? "";
const sourceFolders = (read: string[]): string[] => read.filter((path) => !affectsSetup(path)).map(folderOf);

function inputsOf(read: string[], listed: Set<string>, folders: string[]): SetupInputs {
  const unlisted = folders.filter((path) => !listed.has(path) && listed.has(folderOf(path)));
  return { read, listed: [...listed], unlisted };
}

/** Even a file system that updates access times lazily does so for one that is older than the file. */
function forget(path: string | Buffer): void {
  const stat = statOf(path);
  if (stat) lutimesSync(path, 0, stat.mtimeMs / 1000);
}

/** A hard link hands on a file's content without reading it. */
function accessed(path: string | Buffer): boolean {
  const stat = statOf(path);
  return stat !== undefined && (stat.atimeMs > 0 || (stat.isFile() && stat.nlink > 1));
}

/** The tracked files of which `built` holds a copy. File systems that share blocks make one without reading. */
export async function copiedInto(checkout: Checkout, built: string[]): Promise<string[]> {
  if (built.length === 0) return [];
  const walk = (path: string): string[] =>
    statOf(path)?.isFile() ? [path] : namesIn(path).flatMap((name) => walk(join(path, name)));
  const made = built.flatMap((path) => walk(join(checkout.dir, path)));
  const tracked = (await checkout.tracked()).map(readable);
  const sizeOf = (path: string): number => statOf(path)?.size ?? 0;
  const madeSizes = new Set(made.map(sizeOf).filter((size) => size > 0));
  const alike = tracked.filter((path) => madeSizes.has(sizeOf(join(checkout.dir, path))));
  const sizes = new Set(alike.map((path) => sizeOf(join(checkout.dir, path))));
  const digests = new Set(made.filter((path) => sizes.has(sizeOf(path))).map(digestFile));
  return alike.filter((path) => digests.has(digestFile(join(checkout.dir, path))));
}

/** A build that goes on from a cache reads only what changed, and still depends on the rest. */
export function joinInputs(a: SetupInputs, b: Partial<SetupInputs> = {}): SetupInputs {
  const both = (key: keyof SetupInputs): string[] => [...new Set([...a[key], ...(b[key] ?? [])])];
  return { read: both("read"), listed: both("listed"), unlisted: both("unlisted") };
}

/** Whether set-up could give another result after these changes. */
export function affects(changes: Difference[], inputs: SetupInputs): boolean {
  if (changes.length === 0) return false;
  const [read, listed, unlisted] = [new Set(inputs.read), new Set(inputs.listed), new Set(inputs.unlisted)];
  return changes.some(({ path, before, after }) => {
    if (read.has(path)) return true;
    if (before.mode !== ABSENT && after.mode !== ABSENT) return false;
    const nearest = ["", ...parentsOf(path)].findLast((folder) => listed.has(folder) || unlisted.has(folder));
    return nearest !== undefined && listed.has(nearest);
  });
}
