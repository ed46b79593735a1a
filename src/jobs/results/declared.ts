// The files that a gate names in `report`.
import { createReadStream, readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import picomatch from "picomatch";
import { messageOf } from "../../model/errors.ts";
import type { Reading } from "./heard.ts";
import type { Tally } from "./tally.ts";

/** File times move in steps of up to this many milliseconds. */
const TICK_MS = 20;

export class DeclaredReport {
  readonly #pattern: string;
  #before = new Map<string, string>();

  constructor(
    private readonly written: string,
    private readonly top: string,
    cwd: string,
  ) {
    this.#pattern = relative(top, resolve(cwd, written));
  }

  get outside(): boolean {
    return isAbsolute(this.written) || leaves(this.#pattern);
  }

  /** Notes the files that are there before the command runs, which prove nothing unless it writes them again. */
  async noteStale(): Promise<void> {
    this.#before = this.#find();
    if (this.#before.size > 0) await sleep(TICK_MS);
  }

  /** A text says why there is no reading. */
  async read(tally: Tally): Promise<Reading | string> {
    const found = [...this.#find()];
    const fresh = found.filter(([path, stamp]) => this.#before.get(path) !== stamp).map(([path]) => path);
    if (fresh.length === 0)
      return `it wrote no report at ${this.written}${found.length > 0 ? " (what is there is from before it ran)" : ""}`;
    let whole = true;
    for (const path of fresh.sort()) {
      const file = join(this.top, path);
      try {
        if (leaves(relative(realpathSync(this.top), realpathSync(file))))
          throw new Error("it leads outside the workspace");
        const read = (await isXml(file)) ? (await import("./junit.ts")).readJunit : (await import("./tap.ts")).readTap;
        if (!(await read(file, tally))) whole = false;
      } catch (error) {
        return `its report ${path} cannot be read: ${messageOf(error)}`;
      }
    }
    return { whole, otherFailure: false };
  }

  /** Each matching file, with a stamp that changes when it is written. */
  #find(): Map<string, string> {
    const found = new Map<string, string>();
    const note = (path: string): void => {
      const stats = unlessGone(() => statSync(join(this.top, path), { bigint: true }));
      if (stats?.isFile()) found.set(path, `${stats.ino} ${stats.mtimeNs} ${stats.size}`);
    };
    note(this.#pattern);
    const { base, glob, isGlob } = picomatch.scan(this.#pattern);
    if (!isGlob || found.size > 0) return found;
    const matches = picomatch(this.#pattern, { dot: true });
    const walk = (folder: string, depth: number): void => {
      for (const entry of unlessGone(() => readdirSync(join(this.top, folder), { withFileTypes: true })) ?? []) {
        const path = join(folder, entry.name);
        if (!entry.isDirectory()) {
          if (matches(path)) note(path);
        } else if (depth > 1 && entry.name !== ".git" && entry.name !== "node_modules") walk(path, depth - 1);
      }
    };
    walk(base, glob.includes("**") ? Number.POSITIVE_INFINITY : glob.split("/").length);
    return found;
  }
}

function leaves(path: string): boolean {
  return path === ".." || path.startsWith("../");
}

function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

async function isXml(file: string): Promise<boolean> {
  for await (const start of createReadStream(file, { end: 4096, encoding: "utf8" })) return /^\s*</.test(start);
  return false;
}
