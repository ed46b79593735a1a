import { statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { UserError } from "../model/errors.ts";
import type { Failure } from "../model/failure.ts";
import type { Checkout, JobControl } from "../model/job.ts";
import type { Log } from "../process/log.ts";
import { printsOf } from "../secrets/prints.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { Lease } from "../workspace/lease.ts";
import type { Pool } from "../workspace/pool.ts";
import { SetupError } from "../workspace/setup-error.ts";

/** What a job is done with. */
export interface Bench extends JobControl {
  root: string;
  repo?: Repository;
  home: string;
  env: Record<string, string>;
  pool(): Promise<Pool>;
  secrets: Secrets;
  /** The workflow's `secrets`. */
  declared: string[];
  log: Log;
}

export const INTERRUPTED: Failure = { kind: "interrupted", message: "it was interrupted" };

/** A private checkout, or the failure of its set-up. */
export async function leaseFor(bench: Bench, checkout: Checkout, rescueRef?: string): Promise<Lease | Failure> {
  const { setupEnv, ...request } = checkout;
  const pool = await bench.pool();
  const { installEnvironment } = await import("../workspace/secrets.ts");
  const inherited = checkout.setup ? bench.env : installEnvironment(bench.env, bench.root, bench.declared);
  return orSetupFailure(bench, () =>
    pool.lease({
      ...request,
      setup: checkout.setup,
      purpose: rescueRef ? "step" : "gate",
      rescueRef,
      prints: rescueRef ? printsOf(bench.secrets) : undefined,
      env: { ...inherited, ...setupEnv },
      log: bench.log.write,
      notice: (message) => bench.notice?.(message),
      signal: bench.signal,
    }),
  );
}

export async function orSetupFailure<T>(bench: Bench, act: () => Promise<T>): Promise<T | Failure> {
  try {
    return await act();
  } catch (error) {
    if (bench.signal.aborted) return INTERRUPTED;
    if (!(error instanceof SetupError)) throw error;
    return setupFailure(bench, error.message);
  }
}

export function setupFailure(bench: Bench, message: string): Failure {
  return { kind: "setup", message: bench.secrets.mask(message), detail: bench.log.tail() };
}

export function workingFolder(top: string, cwd: string): string {
  const folder = join(top, cwd);
  if (cwd && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`cwd "${cwd}" is not a folder here`);
  return folder;
}
