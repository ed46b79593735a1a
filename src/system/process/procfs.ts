import { closeSync, existsSync, openSync, readSync } from "node:fs";

export const hasProcfs: boolean = process.platform === "linux" && existsSync("/proc/self/stat");

export interface Stat {
  parent: number;
  session: number;
  /** Clock ticks since boot. */
  start: string;
  /** Between two programs, when its environment reads as empty. */
  loading: boolean;
}

/** Undefined for a process that is gone or a zombie. The fields are those of proc_pid_stat(5). */
export function readStat(pid: number): Stat | undefined {
  const text = readProc(`/proc/${pid}/stat`);
  if (!text) return undefined;
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ", 24);
  const field = (number: number): string => fields[number - 3] ?? "";
  // A process whose first thread has ended shows as a zombie while its other threads run.
  if ("ZX".includes(field(3)) && Number(field(20)) <= 1) return undefined;
  return {
    parent: Number(field(4)),
    session: Number(field(6)),
    start: field(22),
    loading: field(23) !== "0" && field(26) === "0",
  };
}

const buffer = Buffer.allocUnsafeSlow(65_536);

/**
 * Undefined when the process is gone or belongs to someone else. Several times cheaper than readFileSync, but not for
 * tables such as mountinfo, which come a page at a time.
 */
export function readProc(path: string): string | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    let text = "";
    for (let size = buffer.length; size === buffer.length; ) {
      size = readSync(fd, buffer, 0, buffer.length, null);
      text += buffer.toString("latin1", 0, size);
    }
    return text;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
