// Both ends of handing a run to a process that outlives the caller.
import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../model/errors.ts";
import { runPaths } from "../runs/journal/store.ts";
import { MARKS } from "../system/process/marks.ts";
import { PACKAGE_ROOT } from "../system/process/paths.ts";
import type { Site } from "./site.ts";
import { isDriven } from "./stopped.ts";

interface Report {
  fault?: { message: string; hint?: string; exitCode?: number };
}

/** Drives a run in a background process. Resolves once that owns the run or has ended, and throws what it could not start on. */
export async function continueDetached(
  site: Site,
  id: string,
  { explicit, wait }: { explicit?: boolean; wait?: boolean } = {},
): Promise<void> {
  const crew = join(PACKAGE_ROOT, "dist/crew.cjs");
  const args = [crew, "resume", id, "--background", explicit ? "explicit" : "implicit", ...(wait ? ["--wait"] : [])];
  const log = join(runPaths(site.store, id).folder, "logs/crew.log");
  mkdirSync(dirname(log), { recursive: true });
  const { execa } = await import("execa");
  const fd = openSync(log, "a");
  const child = execa(process.execPath, args, {
    cwd: site.cwd,
    // With the marks of a crew above it, it would be stopped as one of that crew's leftovers.
    env: { ...site.env, [MARKS]: undefined },
    extendEnv: false,
    stdio: ["ignore", fd as 3, fd as 3],
    ipc: true,
    serialization: "json",
    detached: true,
    reject: false,
  });
  closeSync(fd);
  const died = {
    message: `the background process of run ${id} ended before it began`,
    hint: `see ${log}`,
    exitCode: 1,
  };
  const { fault } = (await child.getOneMessage().catch(() => ({ fault: died }))) as Report;
  if (child.connected) child.disconnect();
  child.unref();
  if (fault) throw new UserError(fault.message, fault.hint, fault.exitCode);
}

/** Drives a run in the background after a request. */
export function inBackground(site: Site, id: string): (how: { explicit: boolean }) => Promise<void> {
  return (how) =>
    continueDetached(site, id, how).catch((error: unknown) => {
      // Another request started a process first, and that one carries out both.
      if (!isDriven(site, id)) throw error;
    });
}

/** In the background process: tells the caller how `drive` began. */
export async function reportingToParent(drive: (started: () => void) => Promise<void>): Promise<void> {
  const tell = (report: Report): void => {
    // The caller hangs up after the first report, or may be gone already.
    if (process.connected) process.send?.(report, undefined, undefined, () => {});
  };
  try {
    await drive(() => tell({}));
    tell({});
  } catch (error) {
    const { hint, exitCode } = error instanceof UserError ? error : { hint: undefined, exitCode: 1 };
    tell({ fault: { message: messageOf(error), hint, exitCode } });
    throw error;
  }
}
