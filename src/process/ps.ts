// What /proc tells on Linux, `ps` tells on macOS.
import { spawnSync } from "node:child_process";
import type { ProcessEntry } from "./table.ts";

const PS = "/bin/ps";
const OPTIONS = { env: { LC_ALL: "C", TZ: "UTC" }, encoding: "latin1", maxBuffer: 2 ** 28 } as const;

/** Prints "pid parent group state command environment" for every process. */
export const PS_TABLE: readonly string[] = [
  PS,
  process.platform === "darwin" ? "-axwwE" : "axwwe",
  "-o",
  "pid=,ppid=,pgid=,stat=,command=",
];

export function tableFromPs(): ProcessEntry[] {
  const rows = ps(PS_TABLE.slice(1)).matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* (.*)$/gm);
  return Array.from(rows, ([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    environment: () => rest,
  }));
}

export function startFromPs(pid: number): string | undefined {
  const [state, ...date] = ps(["-o", "stat=,lstart=", "-p", String(pid)])
    .trim()
    .split(/[\s:]+/);
  return state && !state.startsWith("Z") ? date.join("-") : undefined;
}

function ps(args: string[]): string {
  const { stdout, error } = spawnSync(PS, args, OPTIONS);
  if (error) throw error;
  return stdout;
}
