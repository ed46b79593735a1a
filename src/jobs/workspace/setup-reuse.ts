// Whether a workspace's last set-up will do for a job. Nothing here touches a file.

import { atOrBelow } from "../../system/git/files.ts";
import { type Difference, GITLINK } from "../../system/git/trees.ts";
import { matcher } from "../../workflow/graph/glob.ts";
import type { LeaseRequest } from "./lease-request.ts";
import { affectsSetup } from "./package-managers.ts";
import { pathsOf, type SetupOutput } from "./setup-output.ts";

/** All that can go into a set-up. */
export interface Ingredients {
  /** The command and its declared inputs. */
  recipe: string;
  tree: string;
  /** A mark of each copied file, by path, that moves when the file does. */
  copies: Record<string, string>;
  /** Digests of the workflow's `env`, and of the whole environment. */
  workflowEnv: string;
  env: string;
}

export interface Setup {
  madeFrom: Ingredients;
  /** The latest tree in which none of its inputs had changed. */
  suits: string;
  /** Absent if there was nothing to run. */
  output?: SetupOutput;
  /** The files that decide its output. Absent if any might. */
  follows?: Inputs;
  /** Its output would be the same in any workspace of the pool. */
  portable?: boolean;
  /** How it failed. */
  broken?: string;
}

export interface Inputs {
  /** Every manifest, lockfile, package manager's settings file and patch. */
  manifests: boolean;
  globs: string[];
  /** Files, and folders with all they hold. */
  paths: string[];
}

export const MANIFESTS: Inputs = { manifests: true, globs: [], paths: [] };

/** `fresh` is as good as one made from nothing now. `stale` was made from other files or variables, and will do for this job. */
export type Fit = "fresh" | "stale" | "unfit";

type Asking = Pick<LeaseRequest, "fresh" | "rebuilt" | "anew">;

/** `changes` lead from the tree that `last` suits to the wanted one. */
export function fitOf(last: Setup | undefined, wanted: Ingredients, changes: Difference[], job: Asking): Fit {
  if (last?.madeFrom?.recipe !== wanted.recipe || last.broken || job.anew) return "unfit";
  const { madeFrom, output, follows } = last;
  const recopied = Object.keys({ ...madeFrom.copies, ...wanted.copies }).filter(
    (path) => madeFrom.copies[path] !== wanted.copies[path],
  );
  const isInput = inputTest(follows);
  const isOutput = atOrBelow([...pathsOf(output), ...(output?.edits.map(({ path }) => path) ?? [])]);
  const outdates = ({ path, after }: Difference): boolean => isInput(path) || isOutput(path) || after.mode === GITLINK;
  if (changes.some(outdates) || recopied.some(isInput)) return "unfit";

  const same = follows
    ? madeFrom.workflowEnv === wanted.workflowEnv
    : madeFrom.tree === wanted.tree && madeFrom.env === wanted.env && recopied.length === 0;
  if (same || !output) return "fresh";
  // Output that lies only among the packages may still come from the sources, as a generated client does.
  return job.fresh || job.rebuilt ? "unfit" : "stale";
}

/** Ranks workspaces for a job, the least first: by the fit of their set-up and, if it has to go, by what is lost. */
export function costOf(last: Setup | undefined, wanted: Ingredients, fit: Fit): number {
  if (fit !== "unfit") return fit === "fresh" ? 0 : 1;
  if (!last?.output || last.broken) return 2;
  // The new set-up will serve those who could have used the old one.
  return last.madeFrom?.recipe === wanted.recipe ? 3 : 4;
}

/** Whether a workspace of this cost needs no set-up. */
export function isFit(cost: number): boolean {
  return cost <= 1;
}

export function inputTest({ manifests, globs, paths }: Inputs = MANIFESTS): (path: string) => boolean {
  const [matches, named] = [matcher(globs), atOrBelow(paths)];
  return (path) => (manifests && affectsSetup(path)) || matches(path) || named(path);
}
