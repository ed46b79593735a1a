import { createHash } from "node:crypto";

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

const KEY_LENGTH = 6;

export function testKey(id: string): string {
  return createHash("sha256").update(id).digest("base64url").slice(0, KEY_LENGTH);
}

export function keysIn(passed: string): string[] {
  return Array.from({ length: passed.length / KEY_LENGTH }, (_, index) =>
    passed.slice(index * KEY_LENGTH, (index + 1) * KEY_LENGTH),
  );
}
