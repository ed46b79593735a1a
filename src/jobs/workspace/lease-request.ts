import type { Revision } from "../../model/revision.ts";
import type { Workplace } from "../../model/sandbox.ts";
import type { Prints } from "../../secrets/prints.ts";
import type { PythonEnv } from "./python-env.ts";
import type { Screen } from "./screen.ts";
import type { SetupContext } from "./setup.ts";

export interface LeaseRequest extends SetupContext {
  revision: Revision;
  /** The commit that the run started from, which tells what the run has changed. */
  base?: string;
  /** Commits, oldest first. What has changed since each is dated later than the other files. By default, `base`. */
  since?: string[];
  /** A `reader` runs no commands, so it gets set-up's output only where that costs no waiting. */
  purpose: "agent" | "reader" | "command" | "gate";
  /** Source for sh; false for none, undefined to detect it. */
  setup: string | false | undefined;
  /** Globs of the files that decide what `setup` makes. */
  setupInputs?: string[];
  /** The part of `env` that the workflow sets. */
  setupEnv?: Record<string, string>;
  /** Set-up runs, whatever the workspace holds. */
  anew?: true;
  /** Set-up must have been made from nothing for this tree, and nothing is kept. */
  fresh?: true;
  /** As `fresh`, but what `keep` matches may stay. */
  rebuilt?: true;
  /** The folders that a detected set-up installs for, if not just the top. */
  projects?: string[];
  /** The user's active environment. The pool finds it. */
  python?: PythonEnv;
  /** Undefined for those that `.worktreeinclude` lists. */
  copy?: string[];
  keep: string[];
  /** Commits from `captureArtifacts`. */
  artifacts: string[];
  /** A folder in the workspace that its agent had last, where alone its conversation can go on. */
  last?: string;
  /** Where the edits go if this process dies before it releases the lease. */
  rescueRef?: string;
  prints?: Prints;
  /** The step's `writes` and `artifacts`. */
  writes?: string[];
  makes?: string[];
  screen?: Screen;
  /** Tells the job's sandboxes where they are, before set-up and again before the job. */
  enter?(place: Workplace): void;
  /** Something that a person has to know about the changes. */
  notice(message: string): void;
  /** What the job is waiting for, and "" once that is over. */
  activity?(text: string): void;
}

export function wouldDoWithout({ purpose, setup }: LeaseRequest): boolean {
  return purpose === "reader" && setup !== false;
}

export function uninstalled(request: LeaseRequest): LeaseRequest {
  return { ...request, setup: false, setupInputs: undefined };
}
