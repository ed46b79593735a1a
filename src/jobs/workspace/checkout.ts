import { chmodSync, lutimesSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  configFlags,
  fields,
  type GitOptions,
  type GitResult,
  type Place,
  runGit,
  terminated,
} from "../../system/git/command.ts";
import { grantAccess, statOf } from "../../system/git/files.ts";
import type { Repository } from "../../system/git/repository.ts";
import { type Difference, PLAIN_INDEX, parseRaw, writeTree } from "../../system/git/trees.ts";

/** What is known about a checkout between leases. */
export interface CheckoutState {
  /** The tree that the index holds; unknown after a crash. */
  tree?: string;
  /** The tree that was last checked out, which `links` describes. */
  base?: string;
  links: Link[];
}

export interface Link {
  path: string;
  commit: string;
  /** Absent where the user has not initialised the submodule. */
  inner?: CheckoutState;
}

/**
 * A path with one character for each byte, as git gave it, so that a name which is not UTF-8 finds its way back.
 * `readable` turns it into the form that globs and messages use.
 */
export type RawPath = string;

export function readable(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function raw(path: string): RawPath {
  return Buffer.from(path).toString("latin1");
}

const EXACT = configFlags([
  "core.sparseCheckout=false",
  "core.fileMode=true",
  "core.symlinks=true",
  "core.trustctime=true",
  "core.checkStat=default",
  "submodule.recurse=false",
]);

/** File times come from a clock that may lag this much behind Date.now(). */
const CLOCK_LAG_MS = 50;

/**
 * A folder of files that git sees through the user's repository and an index of crew's own. The `.git` inside the
 * folder belongs to whatever runs there and is never consulted, so nothing done to it can hide or invent a change.
 */
export class Checkout {
  readonly place: Place;

  constructor(
    readonly source: Repository,
    readonly dir: string,
    readonly index: string,
    readonly state: CheckoutState,
  ) {
    const location = { GIT_DIR: source.gitDir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: index };
    this.place = { root: dir, env: { ...source.env, ...location } };
  }

  run(args: string[], options?: GitOptions): Promise<GitResult> {
    return runGit(
      this.place,
      [...PLAIN_INDEX, ...EXACT, "-c", `core.ignorecase=${this.ignoresCase}`, ...args],
      options,
    );
  }

  /** The user's setting describes the disk of their own checkout, which may be another. */
  get ignoresCase(): boolean {
    return statOf(join(dirname(this.index), basename(this.index).toUpperCase())) !== undefined;
  }

  file(path: RawPath): Buffer {
    return Buffer.from(`${raw(this.dir)}/${path}`, "latin1");
  }

  /** Tracked files that may differ from the index. */
  async modified(): Promise<Difference[]> {
    const began = Math.floor((Date.now() - CLOCK_LAG_MS) / 1000);
    const found = parseRaw(await this.list(["diff-files", "-z", "--no-renames", "--ignore-submodules=all"]));
    // git rereads every file that is no older than the index. Having just seen them all match, say so by its date.
    const written = statOf(this.index)?.mtimeMs ?? Number.POSITIVE_INFINITY;
    if (found.length === 0 && written < began * 1000) utimesSync(this.index, began, began);
    return found;
  }

  /** Has the index note the new dates of files whose content is the same. */
  async refresh(): Promise<void> {
    await this.run(["update-index", "-q", "--ignore-submodules", "--refresh"], { allow: [1] });
  }

  async tracked(): Promise<RawPath[]> {
    return fields(await this.list(["ls-files", "-z"]));
  }

  /** Paths that are not in the index. Those of folders end in a slash. */
  async others(flags: string[]): Promise<RawPath[]> {
    return fields(await this.list(["ls-files", "-z", "--others", ...flags]));
  }

  /** git passes over what it may not read with only a warning. */
  async list(args: string[]): Promise<string> {
    let result = await this.run(args);
    if (result.stderr.includes("Permission denied")) {
      grantAccess(this.dir, ["-R"]);
      result = await this.run(args);
    }
    return result.stdout.toString("latin1");
  }

  /** Makes the tracked files those of `tree`, writing only the ones that differ. */
  async switchTo(tree: string): Promise<void> {
    this.state.tree = undefined;
    await this.run(["-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree]);
    this.state.tree = tree;
  }

  async unstage(paths: RawPath[]): Promise<void> {
    await this.updateIndex(["--force-remove"], paths);
  }

  /** Writes these files' content into the user's object store. */
  async stage(paths: RawPath[]): Promise<void> {
    const now = new Date();
    for (const path of paths) {
      // A file copied with its old date could be replaced within this second by one of the same size and date.
      const stat = statOf(this.file(path));
      const backdated = stat && stat.mtimeMs < stat.ctimeMs - CLOCK_LAG_MS && stat.ctimeMs > now.getTime() - 2000;
      if (backdated && stat.nlink === 1) lutimesSync(this.file(path), now, now);
      // git must be able to read it, and records no read-only mode that the next step should inherit.
      if (stat?.isFile() && (stat.mode & 0o600) !== 0o600) chmodSync(this.file(path), stat.mode | 0o600);
    }
    await this.updateIndex(["--add", "--remove", "--replace"], paths);
  }

  /** The tree of the index as it stands. */
  async tree(): Promise<string> {
    this.state.tree ??= await writeTree(this.place);
    return this.state.tree;
  }

  private async updateIndex(flags: string[], paths: RawPath[]): Promise<void> {
    if (paths.length === 0) return;
    this.state.tree = undefined;
    await this.run(["update-index", ...flags, "-z", "--stdin"], { stdin: Buffer.from(terminated(paths), "latin1") });
  }
}
