import { join } from "node:path";
import type { GateJob, GateResult } from "../../model/job.ts";
import { RUN_FILES } from "../../model/run.ts";
import { withoutCredentials } from "../../secrets/credentials.ts";
import { excerptOfLog } from "../excerpt/excerpt.ts";
import { describeExit, runShell } from "./command.ts";
import { INTERRUPTED, type JobContext, leaseFor } from "./context.ts";

/** The shell's codes for a program that is not executable or not there. */
const CANNOT_START = [126, 127];

export async function runGate(job: GateJob, context: JobContext): Promise<GateResult> {
  if (!job.checkout) return marked(await judgeIn(context.root, job, context), true);
  const lease = await leaseFor(context, job.checkout);
  if ("kind" in lease) {
    if (lease.kind === "interrupted") return { kind: "gate", failure: lease };
    return { kind: "gate", verdict: "inconclusive", reason: lease.message, detail: lease.detail ?? "" };
  }
  try {
    if (lease.broken) {
      return {
        kind: "gate",
        verdict: "fail",
        reason: "these changes break set-up",
        detail: await excerpt(job, context),
        fresh: lease.fresh,
      };
    }
    return marked(await judgeIn(lease.dir, job, { ...context, env: lease.env(context.env) }), lease.fresh);
  } finally {
    await lease.release();
  }
}

function marked(result: GateResult, fresh: boolean): GateResult {
  return result.verdict ? { ...result, fresh } : result;
}

async function judgeIn(top: string, job: GateJob, context: JobContext): Promise<GateResult> {
  const { action } = job;
  if (action.kind === "agent") return (await import("./review.ts")).review(job, action, top, context);
  const end = await runShell(action, job, withoutCredentials(context.env, job.secrets), top, context);
  if (end.end === "aborted") return { kind: "gate", failure: INTERRUPTED };
  const reason = `it ${describeExit(end, job.timeout)}`;
  if (end.end === "exit" && end.code === 0) return { kind: "gate", verdict: "pass", reason, detail: "" };
  const detail = await excerpt(job, context);
  const unstarted =
    end.end === "unstartable" || (end.end === "exit" && [...CANNOT_START, ...action.inconclusive].includes(end.code));
  return { kind: "gate", verdict: unstarted ? "inconclusive" : "fail", reason, detail };
}

async function excerpt(job: GateJob, context: JobContext): Promise<string> {
  context.log.close();
  return (
    context.log.tail() && excerptOfLog(join(context.folder, RUN_FILES.log(job.id)), { start: context.log.start() })
  );
}
