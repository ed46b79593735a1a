import { weakenedChecks } from "../gates/guard.ts";
import { readBlob } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { Failure } from "../model/failure.ts";
import type { AttemptJob, Task } from "../model/job.ts";
import { listSome } from "../model/text.ts";
import { matcher, namesLiterally } from "../plan/glob.ts";
import type { Snapshot } from "./settle.ts";

/** Whether a step's changes leave its `writes`, enter `protect`, or weaken a check. */
export async function scopeFault(
  repo: Repository,
  job: AttemptJob,
  task: Task,
  before: string,
  snapshot: Snapshot,
): Promise<Failure | undefined> {
  const { tree, changes } = snapshot;
  const lockfiles = new Set(snapshot.lockfiles);
  const scopes = [task.writes, ...task.bounds].map(matcher);
  const isProtected = matcher(task.protect);
  const changed = changes.map(({ path }) => path);
  const outside = changed.filter((path) => !lockfiles.has(path) && !scopes.every((matches) => matches(path)));
  const forbidden = changed.filter((path) => isProtected(path));
  const weakened = await weakenedChecks({
    changes,
    gates: task.checks,
    definitionFiles: job.definitionFiles,
    namedByWorkflow: (path) => namesLiterally(task.authored, path),
    namedByStep: (path) => namesLiterally(task.writes, path),
    before: (path) => readBlob(repo, before, path),
    after: (path) => readBlob(repo, tree, path),
  });

  const scope = task.writes.length > 0 ? `outside its writes (${listSome(task.writes)})` : "although it has no writes";
  const faults = [
    outside.length > 0 && `it changed ${listSome(outside)} ${scope}`,
    forbidden.length > 0 && `it changed ${listSome(forbidden)}, which the workflow protects`,
    weakened.length > 0 &&
      `it would weaken a check: ${listSome(weakened.map(({ path, reason }) => `${path} (${reason})`))}`,
  ].filter(Boolean);
  if (faults.length === 0) return undefined;
  const paths = [...new Set([...outside, ...forbidden, ...weakened.map(({ path }) => path)])];
  return { kind: "scope", message: faults.join("; "), paths };
}
