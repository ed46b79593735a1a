import { spawn } from "node:child_process";
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { afterAll } from "vitest";
import { hasProcfs } from "../../../src/system/process/procfs.ts";
import { tableFromPsSync } from "../../../src/system/process/ps.ts";
import { tableFromProcfs } from "../../../src/system/process/table.ts";
import { newFolder, removeFolder } from "../../support/sandbox.mjs";

export const env = { PATH: process.env.PATH };

/** Returns a maker of folders that are removed after the file's tests. */
export function scratchFolders() {
  const root = newFolder();
  afterAll(() => removeFolder(root));
  return () => mkdtempSync(join(root, "d"));
}

/** The way of macOS is tested on Linux too, if that has `ps`. */
export const TABLES = hasProcfs && existsSync("/bin/ps") ? ["native", "ps"] : ["native"];

/** Only Linux has launchers. */
export const STARTERS = hasProcfs ? ["execa", "launcher"] : ["execa"];

export const processes = () => (hasProcfs ? tableFromProcfs() : tableFromPsSync());

export function alive(pids) {
  const running = new Set(processes().map((entry) => entry.pid));
  return pids.filter((pid) => running.has(pid));
}

/** Returns a starter of owner.ts: a process that stands for crew, and does what it is asked line by line. */
export function owners(folder) {
  const outfile = join(folder, "owner.cjs");
  buildSync({ entryPoints: [join(import.meta.dirname, "owner.ts")], outfile, bundle: true, platform: "node" });
  const started = [];
  afterAll(() => {
    for (const child of started) child.kill("SIGKILL");
  });
  const start = (more = {}) => {
    const child = spawn(process.execPath, [outfile], {
      env: { ...env, TMPDIR: folder, ...more },
      stdio: ["pipe", "pipe", "inherit"],
    });
    started.push(child);
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const exited = new Promise((resolve) => child.on("exit", resolve));
    const next = async () => JSON.parse((await lines.next()).value);
    const ask = (...request) => {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      return next();
    };
    const kill = () => child.kill("SIGKILL") && exited;
    return { child, exited, next, ask, kill };
  };
  return start;
}
