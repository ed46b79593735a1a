// A run's edits to tests, and those among them that look like a way round a check.

/** What one landed commit did to tests or to a runner's settings. */
export interface TestEdit {
  /** The commit before it. */
  from: string;
  commit: string;
  paths: string[];
  /** The part of its step's `writes` that the workflow's author wrote. */
  authored: string[];
  byAgent: boolean;
  /** The commands that may run those files. Secrets are masked in them, so `id` tells which gate has each. */
  checks: { id: string; command: string; cwd: string }[];
}

/** An edit that honest work makes too, and that the experiments may not see. */
export interface Doubt {
  path: string;
  /** A clause that follows the path: "is a test file, and was deleted". */
  reason: string;
  /** For a file that the run only deleted: the test files that came with that commit. */
  successors?: string[];
  /** For a script that the run only added to at its end: the ids of the checks that run it. */
  runBy?: string[];
}
