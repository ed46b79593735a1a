// Keeps secrets out of the user's object store, by looking at each file before git does.
import {
  chmodSync,
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { type Found, masked, type Search } from "../../secrets/search.ts";
import { type Place, runGit } from "../../system/git/command.ts";
import { parentsOf, remove, statOf } from "../../system/git/files.ts";
import type { Repository } from "../../system/git/repository.ts";
import { filesHolding, filesIn } from "../../system/git/search.ts";
import { type RawPath, raw, readable } from "./checkout.ts";

export interface Leak {
  /** With a mask over any secret in it. */
  path: string;
  /** The variable whose value the file or its name held. */
  name: string;
}

/** Files on disk, and the tree that they started from. */
export interface Files {
  source: Repository;
  dir: string;
  base: string;
  /** Where `dir` lies in the workspace: empty, or ending in a slash. */
  prefix: string;
}

/** A value that the repository held before is a placeholder, or at any rate no secret from it, and passes. */
export class Screen {
  /** What `scrub` and `clean` have masked. */
  readonly leaks: Leak[] = [];
  private readonly answers = new Map<string, boolean>();

  /** `meant` tells the files that may hold secrets. */
  constructor(
    private readonly search: Search,
    private readonly meant: (path: string) => boolean = () => false,
  ) {}

  /** Masks the secrets in these files and in their names, on disk. Gives the paths that the files then have. */
  async scrub(files: Files, paths: RawPath[]): Promise<RawPath[]> {
    const scrubbed: RawPath[] = [];
    for (const path of paths) {
      allow(fileAt(files, path), 0o400);
      const found = await this.secretsIn(files, path);
      scrubbed.push(found.size > 0 ? this.noted(files, this.mask(files, path, found), found) : path);
    }
    return scrubbed;
  }

  /** The same for content that is not on disk. */
  async clean(files: Files, path: RawPath, content: Buffer): Promise<Buffer> {
    if (this.meant(files.prefix + readable(path))) return content;
    const found = await this.newOnes(files, this.search.find(content), path);
    if (found.size > 0) this.noted(files, path, found);
    return masked(content, found);
  }

  /** A text for people, such as a branch's name. */
  said(text: string): string {
    const bytes = Buffer.from(text);
    return masked(bytes, this.search.find(bytes)).toString();
  }

  /** Changes nothing. */
  async secretsIn(files: Files, path: RawPath): Promise<Found> {
    if (this.search.longest === 0 || this.meant(files.prefix + readable(path))) return new Map();
    const file = fileAt(files, path);
    const stat = statOf(file);
    const found: Found = this.search.find(Buffer.from(path, "latin1"));
    const add = (bytes: Buffer): void => {
      for (const [text, name] of this.search.find(bytes)) found.set(text, name);
    };
    if (stat?.isSymbolicLink()) add(readlinkSync(file, "buffer"));
    if (stat?.isFile()) for (const chunk of chunksOf(file, this.search.longest)) add(chunk);
    return this.newOnes(files, found, path);
  }

  /** Whether the commits of a `range` in another repository hold a secret, in any file, name or message. */
  async inHistory(files: Files, other: Place, range: string[]): Promise<boolean> {
    if (this.search.longest === 0) return false;
    const listed = await runGit(other, ["rev-list", "--objects", ...range, "--"]);
    const stdin = listed.stdout.toString().replace(/ .*/g, "");
    const { stdout } = await runGit(other, ["cat-file", "--batch"], { stdin });
    const found = new Map([...this.search.find(listed.stdout), ...this.search.find(stdout)]);
    return (await this.newOnes(files, found)).size > 0;
  }

  private async newOnes({ source, base }: Files, found: Found, path?: RawPath): Promise<Found> {
    const fresh: Found = new Map();
    for (const [text, name] of found) {
      const key = `${base} ${text}`;
      const held =
        this.answers.get(key) ??
        ((await filesHolding(source, base, [text])).length > 0 ||
          (await filesIn(source, base)).some((each) => each.includes(text)));
      this.answers.set(key, held);
      if (!held) fresh.set(text, name);
    }
    if (fresh.size === 0 || path === undefined) return fresh;
    // Under a filter such as LFS or git-crypt, the blob does not show what the file held.
    const filtered = ["cat-file", "--filters", `${base}:${readable(path)}`];
    const before = this.search.find((await runGit(source, filtered, { allow: [128] })).stdout);
    return new Map([...fresh].filter(([text]) => !before.has(text)));
  }

  private noted({ prefix }: Files, path: RawPath, found: Found): RawPath {
    this.leaks.push({ path: prefix + readable(path), name: [...found.values()][0] as string });
    return path;
  }

  private mask(files: Files, path: RawPath, found: Found): RawPath {
    for (const folder of ["", ...parentsOf(path)]) allow(fileAt(files, folder), 0o700);
    const file = fileAt(files, path);
    const stat = statOf(file);
    if (stat?.isSymbolicLink()) {
      const target = masked(readlinkSync(file, "buffer"), found);
      remove(file);
      symlinkSync(target, file);
    } else if (stat?.isFile()) {
      // A new file, since the old one may be a hard link to one of the user's.
      const draft = `${files.dir}/.crew-masking`;
      remove(draft);
      const fd = openSync(draft, "w", stat.mode);
      try {
        let held: Buffer = Buffer.alloc(0);
        for (const chunk of chunksOf(file, 0)) {
          const bytes = masked(Buffer.concat([held, chunk]), found);
          const end = Math.max(0, bytes.length - this.search.longest);
          writeFileSync(fd, bytes.subarray(0, end));
          held = bytes.subarray(end);
        }
        writeFileSync(fd, held);
        renameSync(draft, file);
      } finally {
        closeSync(fd);
        remove(draft);
      }
    }
    const wanted = masked(Buffer.from(path, "latin1"), found).toString("latin1");
    return wanted === path ? path : move(files, path, wanted);
  }
}

/** Never onto another file, nor through a link. */
function move(files: Files, path: RawPath, wanted: RawPath): RawPath {
  const straight = parentsOf(wanted).every((parent) => statOf(fileAt(files, parent))?.isDirectory() ?? true);
  let free = straight ? wanted : wanted.replaceAll("/", "-");
  while (statOf(fileAt(files, free))) free += "~";
  mkdirSync(fileAt(files, parentsOf(free).at(-1) ?? ""), { recursive: true });
  renameSync(fileAt(files, path), fileAt(files, free));
  for (const folder of parentsOf(path).reverse()) {
    if (readdirSync(fileAt(files, folder)).length === 0) remove(fileAt(files, folder));
  }
  return free;
}

/** A step may leave its files locked. */
function allow(file: Buffer, bits: number): void {
  const stat = statOf(file);
  if (stat && !stat.isSymbolicLink() && (stat.mode & bits) !== bits) chmodSync(file, stat.mode | bits);
}

function fileAt({ dir }: Files, path: RawPath): Buffer {
  return Buffer.from(`${raw(dir)}/${path}`, "latin1");
}

const CHUNK_BYTES = 16 * 2 ** 20;

/** Each but the last ends with the first `overlap` bytes of the next. */
function* chunksOf(file: Buffer, overlap: number): Generator<Buffer> {
  const fd = openSync(file, "r");
  try {
    const { size } = fstatSync(fd);
    for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES + overlap, size - offset));
      yield buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, offset));
    }
  } finally {
    closeSync(fd);
  }
}
