// Edits after which the tests may check less. None fails an attempt: the closeout has them reviewed.
import { posix } from "node:path";
import type { Doubt, TestEdit } from "../../model/doubts.ts";
import type { Change } from "../../model/revision.ts";
import { isTestSource } from "../../workflow/graph/file-kinds.ts";
import { GateScripts } from "./gate-scripts.ts";
import { type Read, remembered } from "./remembered.ts";
import { configuresRunner, narrowedTests } from "./runner-config.ts";
import { weakenedTest } from "./test-files.ts";

export interface DoubtInput {
  /** One commit's changes. */
  changes: readonly Change[];
  checks: TestEdit["checks"];
  namedByWorkflow(path: string): boolean;
  before: Read;
  after: Read;
  /** The run's result, in which a later step may have put the edit right. */
  final: Read;
  /** Every path before the commit. */
  files(): Promise<string[]>;
}

export async function doubtsIn(given: DoubtInput): Promise<Doubt[]> {
  const input = { ...given, before: remembered(given.before), final: remembered(given.final) };
  const { changes, before, after, final } = input;
  const successors = changes.flatMap(({ path, status }) => (status === "added" && isTestSource(path) ? path : []));
  const doubts: Doubt[] = [];
  for (const { path, status } of changes.filter(({ path }) => !input.namedByWorkflow(path))) {
    const reason = (await lossIn(path, after, input)) && (await lossIn(path, final, input));
    if (reason) {
      doubts.push({ path, reason, successors: (await final(path)) === undefined ? successors : undefined });
      continue;
    }
    const runBy = status === "modified" && isTestSource(path) ? await checksThatRun(path, input) : [];
    if (runBy.length === 0) continue;
    const [was = "", is = ""] = await Promise.all([before(path), final(path)]);
    const appended = is.startsWith(was.endsWith("\n") ? was : `${was}\n`);
    if (was !== is)
      doubts.push({
        path,
        reason: "is a script that a gate runs, and was edited",
        runBy: appended ? runBy : undefined,
      });
  }
  return doubts;
}

async function lossIn(path: string, read: Read, { before, checks, files }: DoubtInput): Promise<string | undefined> {
  const text = await read(path);
  const narrowed =
    text !== undefined &&
    checks.length > 0 &&
    configuresRunner(path) &&
    (await narrowedTests(path, await before(path), text, files));
  if (narrowed) return narrowed;
  if (!isTestSource(path)) return undefined;
  if (text !== undefined) return weakenedTest(text, () => before(path));
  return (await before(path)) === undefined ? undefined : "is a test file, and was deleted or moved";
}

async function checksThatRun(path: string, { checks, before }: DoubtInput): Promise<string[]> {
  const ids: string[] = [];
  for (const { id, command, cwd } of checks) {
    const run = new GateScripts((file) => before(file.slice(1)), [`/${path}`]);
    await run.follow(command, posix.resolve("/", cwd));
    if (run.files.has(`/${path}`)) ids.push(id);
  }
  return ids;
}
