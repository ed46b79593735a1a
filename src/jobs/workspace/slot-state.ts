import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Revision } from "../../model/revision.ts";
import type { Prints } from "../../secrets/prints.ts";
import type { CheckoutState } from "./checkout.ts";
import type { Scope } from "./named.ts";
import type { SetupInputs } from "./setup-inputs.ts";
import type { SetupOutput } from "./setup-output.ts";
import type { Settings } from "./setup-settings.ts";

const VERSION = 1;
export const STATE_FILE = "state.json";

export interface SlotState {
  version: number;
  /** The workspace's folder name, which is that of the user's checkout. */
  name: string;
  usedAt: number;
  checkout: CheckoutState;
  setup?: Setup;
  /** Present while a step may be editing. Found in a free slot, it means that the step's owner died. */
  tenancy?: Tenancy;
}

/** The last set-up that ran to its end. */
export interface Setup {
  command: string | false | undefined;
  /** The latest tree that it is known to suit. */
  tree: string;
  /** A digest of the tree, copied files and variables, if it was made from nothing. */
  madeFrom?: string;
  output?: SetupOutput;
  /** Absent if it failed. */
  inputs?: SetupInputs;
  settings?: Settings & { digest: string };
}

export interface Tenancy {
  revision: Revision;
  rescueRef?: string;
  /** Where the repository was. */
  gitDir?: string;
  scope?: Scope;
  /** Of the secrets that the edits may hold. */
  prints?: Prints;
  /** Untracked files that crew put there: copies, artifacts, and what a lockfile refresh left. */
  brought: string[];
  /** How set-up failed on the run's changes. What it made may be incomplete. */
  broken?: string;
  fresh?: boolean;
}

export function blankState(name: string): SlotState {
  return { version: VERSION, name, usedAt: 0, checkout: { links: [] } };
}

/** A slot whose state cannot be read is rebuilt. */
export function readState(meta: string): SlotState | undefined {
  try {
    const state: SlotState = JSON.parse(readFileSync(join(meta, STATE_FILE), "utf8"));
    return state.version === VERSION ? state : undefined;
  } catch {
    return undefined;
  }
}

export function writeState(meta: string, state: SlotState): void {
  writeFileSync(join(meta, "state.next"), JSON.stringify(state));
  renameSync(join(meta, "state.next"), join(meta, STATE_FILE));
}

/** Forgets what the indexes hold, since a process may have died while changing them. */
export function distrust(state: CheckoutState): void {
  state.tree = undefined;
  for (const { inner } of state.links) if (inner) distrust(inner);
}
