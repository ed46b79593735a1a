// Whether a slot's last set-up still holds, and running a new one.
import { join } from "node:path";
import { statOf } from "../../system/git/files.ts";
import type { Repository } from "../../system/git/repository.ts";
import { differences } from "../../system/git/trees.ts";
import { matcher } from "../../workflow/graph/glob.ts";
import type { Checkout } from "./checkout.ts";
import type { LeaseRequest } from "./lease-request.ts";
import { affectsSetup, linkedPrograms } from "./package-managers.ts";
import { runSetup, type SetupCommand } from "./setup.ts";
import { SetupError } from "./setup-error.ts";
import {
  affects,
  buildInputs,
  copiedInto,
  installInputs,
  joinInputs,
  type SetupInputs,
  watchAccess,
} from "./setup-inputs.ts";
import { builtPaths, outdates, pathsOf, recordOutput } from "./setup-output.ts";
import { digestSettings, variablesOf } from "./setup-settings.ts";
import { type Setup, STATE_FILE } from "./slot-state.ts";
import { partsOf } from "./submodules.ts";

/** The last set-up, unless a new one must start from nothing. It is `stale` if it was made from other sources. */
export async function lastSetup(
  repo: Repository,
  last: Setup | undefined,
  { revision, setup: command, env }: LeaseRequest,
  copies: string[],
): Promise<{ setup?: Setup; stale: boolean }> {
  if (!last || last.command !== command) return { stale: false };
  const { settings } = last;
  if (settings && settings.digest !== digestSettings(settings, env, repo.root, copies)) return { stale: false };
  const changes = command === false ? [] : await differences(repo, last.tree, revision.tree);
  if (outdates(changes, last.output)) return { stale: false };
  const stale = last.output !== undefined && (!last.inputs || affects(changes, last.inputs));
  return { setup: stale ? last : { ...last, tree: revision.tree }, stale };
}

interface SlotToSetUp {
  checkout: Checkout;
  dir: string;
  meta: string;
  env(env: Record<string, string>): Record<string, string>;
}

interface Installed {
  setup: Setup;
  /** Why set-up failed, if the run's changes are the likely cause. Any other failure is thrown. */
  broken?: string;
}

/** Runs the commands and records what they read and made. Part of an `earlier` set-up's output may still be there. */
export async function install(
  slot: SlotToSetUp,
  request: LeaseRequest,
  commands: SetupCommand[],
  { copies, copied }: { copies: string[]; copied: string[] },
  earlier: Setup | undefined,
): Promise<Installed> {
  const { checkout } = slot;
  const { revision, setup: command } = request;
  const began = Date.now();
  const stopWatching = await watchAccess(checkout, copied, join(slot.meta, STATE_FILE));
  let failure: SetupError | undefined;
  try {
    for (const each of commands) await runSetup("set-up", each, { ...request, env: slot.env(request.env) });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    failure = error;
  }
  const accesses = await stopWatching();
  const programs = linkedPrograms(checkout.dir, accesses.read);
  if (failure) {
    const used = joinInputs(installInputs(accesses, programs), earlier?.inputs);
    if (!(await brokenByRun(checkout.source, request, used))) throw failure;
  }

  const all = await recordOutput(slot, await partsOf(checkout, revision.commit), new Set(copied));
  const [kept, known] = [matcher(request.keep), new Set(pathsOf(earlier?.output))];
  // A cache that steps left there is not set-up's.
  const own = (path: string): boolean => !earlier || known.has(path) || !kept(path);
  const output = { ...all, folders: all.folders.filter(own), files: all.files.filter(([path]) => own(path)) };
  if (failure) return { setup: { command, tree: revision.tree, output }, broken: failure.message };

  // Installers make programs executable, which is no build.
  const made = builtPaths(output).filter((path) => !programs.includes(path));
  const built = made.length > 0;
  const used = built ? buildInputs(accesses, command || "") : installInputs(accesses, programs);
  const copiesOf = built
    ? await copiedInto(checkout, made)
    : (await copiedInto(checkout, programs.length > 0 ? output.folders : [])).filter((path) => programs.includes(path));
  const inputs =
    built || accesses.sure
      ? joinInputs(joinInputs(used, { read: copiesOf }), earlier?.inputs)
      : { read: [], listed: [], unlisted: [] };

  const read = new Set(inputs.read);
  const variables = variablesOf(command || "", checkout.dir, inputs.read, built);
  const settings = { variables, files: copied.filter((path) => read.has(path)), built };
  const { root } = checkout.source;
  const editedMeanwhile = settings.files.some((path) => (statOf(join(root, path))?.ctimeMs ?? 0) > began);
  const digest = editedMeanwhile ? "" : digestSettings(settings, request.env, root, copies);
  return { setup: { command, tree: revision.tree, output, inputs, settings: { ...settings, digest } } };
}

/** Manifests do not count: an install that fails on them may only have lost the network. */
async function brokenByRun(repo: Repository, { base, revision }: LeaseRequest, used: SetupInputs): Promise<boolean> {
  const changes = base ? await differences(repo, base, revision.tree) : [];
  const sources = changes.filter(({ path }) => !affectsSetup(path));
  return affects(sources, used);
}
