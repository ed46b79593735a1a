import { join } from "node:path";
import { excerptOfLog } from "../gates/excerpt.ts";
import type { GateJob, GateResult } from "../model/job.ts";
import { RUN_FILES } from "../model/run.ts";
import { withoutCredentials } from "../secrets/credentials.ts";
import { type Bench, INTERRUPTED, leaseFor } from "./bench.ts";
import { describeExit, runShell } from "./command.ts";

/** The shell's codes for a program that is not executable or not there. */
const CANNOT_START = [126, 127];

export async function runGate(job: GateJob, bench: Bench): Promise<GateResult> {
  if (!job.checkout) return judgeIn(bench.root, job, bench);
  const lease = await leaseFor(bench, job.checkout);
  if ("kind" in lease) {
    if (lease.kind === "interrupted") return { kind: "gate", failure: lease };
    return { kind: "gate", verdict: "inconclusive", reason: lease.message, detail: lease.detail ?? "" };
  }
  try {
    if (lease.broken) {
      return { kind: "gate", verdict: "fail", reason: "these changes break set-up", detail: await excerpt(job, bench) };
    }
    return await judgeIn(lease.dir, job, { ...bench, env: lease.env(bench.env) });
  } finally {
    await lease.release();
  }
}

async function judgeIn(top: string, job: GateJob, bench: Bench): Promise<GateResult> {
  const { action } = job;
  if (action.kind === "agent") return (await import("./review.ts")).review(job, action, top, bench);
  const env = { ...withoutCredentials(bench.env, job.secrets), ...job.env };
  const end = await runShell(action, { ...job, env }, top, bench);
  if (end.end === "aborted") return { kind: "gate", failure: INTERRUPTED };
  const reason = `it ${describeExit(end, job.timeout)}`;
  if (end.end === "exit" && end.code === 0) return { kind: "gate", verdict: "pass", reason, detail: "" };
  const detail = await excerpt(job, bench);
  const unstarted =
    end.end === "unstartable" || (end.end === "exit" && [...CANNOT_START, ...action.inconclusive].includes(end.code));
  return { kind: "gate", verdict: unstarted ? "inconclusive" : "fail", reason, detail };
}

async function excerpt(job: GateJob, bench: Bench): Promise<string> {
  bench.log.close();
  return bench.log.tail() && excerptOfLog(join(bench.folder, RUN_FILES.log(job.id)), { start: bench.log.start() });
}
