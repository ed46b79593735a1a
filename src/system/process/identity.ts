import { readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { hasProcfs, readProc, readStat } from "./procfs.ts";
import { startFromPs } from "./ps.ts";

/** Names one process for all time, which a pid alone does not. */
export interface Identity {
  pid: number;
  start: string;
  /** The host's name and, on Linux, the pid namespace: where `pid` has its meaning. */
  host: string;
}

let own: Identity | undefined;
let boot: string | undefined;

export function ownIdentity(): Identity {
  own ??= { pid: process.pid, start: startOf(process.pid) ?? "", host: hostname() + pidNamespace() };
  return own;
}

/** Whether a process of this host still runs. A zombie does not. */
export function isRunning({ pid, start }: Identity): boolean {
  return start === (pid === process.pid ? ownIdentity().start : startOf(pid));
}

function startOf(pid: number): string | undefined {
  if (!hasProcfs) return startFromPs(pid);
  boot ??= readProc("/proc/sys/kernel/random/boot_id")?.slice(0, 8) ?? "";
  const stat = readStat(pid);
  return stat && `${boot}-${stat.start}`;
}

function pidNamespace(): string {
  return hasProcfs ? `+${readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")}` : "";
}
