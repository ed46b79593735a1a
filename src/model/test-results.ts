import { createHash } from "node:crypto";
import { groupBy } from "./group-by.ts";
import { listSome, oneLine, plural } from "./text.ts";

/** What a gate's command said about each test. An id reads like "test/add.test.js > suite > sums", in any workspace. */
export interface TestResults {
  /** `testKey(id)` of each test that passed, concatenated: short, because every gate run is journalled. */
  passed: string;
  /** Their ids in the same order. Only when the job's action has `listTests`. */
  names?: string[];
  /**
   * Every test that failed or errored, a file that did not load included. Messages are masked and clipped, and empty
   * past the first 50.
   */
  failed: { id: string; message: string }[];
  skipped: number;
  /**
   * The report accounts for the command's exit, as far as can be known: every runner that started also finished and
   * reported, and if the command failed, a runner's tests failed it, not a linter, a crash or a coverage threshold.
   */
  complete: boolean;
}

/** What a gate's results are held against. */
export interface ExpectedTests {
  /**
   * They failed on the base, and the run was told to let that pass. Results are then `complete` only if the command ran
   * on past its failed tests and exited 0. Empty on the base itself.
   */
  excused?: string[];
  /** They passed on the base, and have to run here too. */
  ran?: string[];
}

const FILE_LENGTH = 3;
const KEY_LENGTH = FILE_LENGTH + 6;

/** It starts alike for the tests of one file. */
export function testKey(id: string): string {
  const hash = (text: string): string => createHash("sha256").update(text).digest("base64url");
  return (hash(id.split(" > ", 1).join()).slice(0, FILE_LENGTH) + hash(id)).slice(0, KEY_LENGTH);
}

/**
 * Those of `before` that no longer run. Tests count as renamed where as many new ones have appeared: in their own file,
 * or with `moved` in any.
 */
export function vanishedTests(before: string[], { passed, failed }: TestResults, moved = false): string[] {
  const now = new Set([...keysIn(passed), ...failed.map(({ id }) => testKey(id))]);
  const old = new Map(before.map((id) => [testKey(id), id]));
  const fileOf = (key: string): string => (moved ? "" : key.slice(0, FILE_LENGTH));
  const added = groupBy(
    [...now].filter((key) => !old.has(key)),
    fileOf,
  );
  const gone = groupBy(
    [...old.keys()].filter((key) => !now.has(key)),
    fileOf,
  );
  return [...gone].flatMap(([file, keys]) =>
    keys.length > (added.get(file)?.length ?? 0) ? keys.map((key) => old.get(key) as string) : [],
  );
}

/** The id of a file that did not load is that file's name alone. */
export function namesATest(id: string): boolean {
  return id.includes(" > ");
}

/** Those in whose files no test passes. A suite or a hook may have a result of its own only while it fails. */
export function inSilentFiles(ids: string[], { passed }: TestResults): string[] {
  const heard = new Set(keysIn(passed).map((key) => key.slice(0, FILE_LENGTH)));
  return ids.filter((id) => !heard.has(testKey(id).slice(0, FILE_LENGTH)));
}

export function describeVanished(ids: string[]): { reason: string; detail: string } {
  const what = `${plural(ids.length, "test")} that ran on the base no longer ${ids.length === 1 ? "runs" : "run"}`;
  const heading = "Skipped, removed, or never reached because the process ended early:";
  const list = ids.slice(0, 50).map((id) => `- ${id}`);
  return { reason: `${what}: ${oneLine(listSome(ids, 3), 300)}`, detail: [heading, ...list].join("\n") };
}

export function keysIn(passed: string): string[] {
  return Array.from({ length: passed.length / KEY_LENGTH }, (_, index) =>
    passed.slice(index * KEY_LENGTH, (index + 1) * KEY_LENGTH),
  );
}
