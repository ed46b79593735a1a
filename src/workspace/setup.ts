import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fields, git } from "../git/command.ts";
import { parentsOf } from "../git/files.ts";
import type { Change } from "../model/revision.ts";
import { formatDuration, inert } from "../model/text.ts";
import { describeEnd, runProcess } from "../process/run.ts";
import { which } from "../process/which.ts";
import type { Checkout } from "./checkout.ts";
import { installsFor, PACKAGE_MANAGERS, type PackageManager } from "./package-managers.ts";
import { SetupError } from "./setup-error.ts";

export interface SetupContext {
  env: Record<string, string>;
  log(chunk: string | Uint8Array): void;
  signal: AbortSignal;
}

export interface SetupCommand {
  script: string;
  cwd: string;
}

const TIMEOUT_MS = 30 * 60_000;
const TAIL_BYTES = 2000;
const NOT_PROJECTS = /^(\..*|examples?|fixtures?|samples?|templates?|tests?|testdata|vendor|third.party|node_modules)$/;

/** Installs for the project at the top of `dir` or, where there is none, for those one folder down. */
export function detectSetup(dir: string, context: SetupContext, again = false): SetupCommand[] {
  const projects = PACKAGE_MANAGERS.some(({ manifest }) => existsSync(join(dir, manifest)))
    ? [dir]
    : readdirSync(dir, { withFileTypes: true })
        .filter((entry) => entry.isDirectory() && !NOT_PROJECTS.test(entry.name))
        .map(({ name }) => join(dir, name));
  return projects.flatMap((cwd) =>
    installsFor(cwd, again).flatMap(({ manager, script }) => commandFor(manager, script, cwd, context)),
  );
}

/** A repository often holds a manifest, for its docs say, whose tool this user has no need of. */
function commandFor(manager: PackageManager, script: string, cwd: string, context: SetupContext): SetupCommand[] {
  const { program, manifest } = manager;
  if (which(program, context.env, cwd)) return [{ script, cwd }];
  if (manifest === "package.json") {
    throw new SetupError(`this project uses ${program}, which is not on PATH; install it, or set workspace.setup`);
  }
  context.log(`${program} is not on PATH, so ${manifest} is left alone.\n`);
  return [];
}

export async function runSetup(what: string, { script, cwd }: SetupCommand, context: SetupContext): Promise<void> {
  let tail = Buffer.alloc(0);
  const record = (chunk: Buffer): void => {
    context.log(chunk);
    tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES);
  };
  context.log(`$ ${script}\n`);
  const { env, signal } = context;
  const options = { cwd, env, signal, timeout: TIMEOUT_MS, onStdout: record, onStderr: record };
  const result = await runProcess({ command: { script }, ...options });
  if (result.end === "exit" && result.code === 0) return;
  signal.throwIfAborted();
  // Half a line could hold half a secret, which masking would not recognise.
  const lines = tail.length < TAIL_BYTES ? tail : tail.subarray(tail.indexOf("\n") + 1 || TAIL_BYTES);
  const ending = result.end === "timeout" ? `did not finish in ${formatDuration(TIMEOUT_MS)}` : describeEnd(result);
  throw new SetupError(inert(`${what} ${ending}: ${script}\n${lines}`).trimEnd());
}

/** The tracked lockfile nearest above each changed manifest. */
export async function lockfilesOf(checkout: Checkout, changes: Change[]): Promise<Map<string, PackageManager>> {
  const found = new Map<string, PackageManager>();
  const wanted = changes.map(({ path }) => candidatesFor(path)).filter((candidates) => candidates.length > 0);
  if (wanted.length === 0) return found;
  const tracked = new Set(fields(await git(checkout.place, ["ls-files", "-z"])));
  for (const candidates of wanted) {
    const nearest = candidates.find(({ path }) => tracked.has(path));
    if (nearest && existsSync(join(checkout.dir, dirname(nearest.path), nearest.manager.manifest))) {
      found.set(nearest.path, nearest.manager);
    }
  }
  return found;
}

export async function refreshLockfiles(
  dir: string,
  lockfiles: Map<string, PackageManager>,
  context: SetupContext,
): Promise<void> {
  for (const [path, manager] of lockfiles) {
    for (const command of commandFor(manager, manager.refresh, join(dir, dirname(path)), context)) {
      await runSetup(`refreshing ${path}`, command, context);
    }
  }
}

function candidatesFor(manifest: string): { path: string; manager: PackageManager }[] {
  const managers = PACKAGE_MANAGERS.filter((manager) => `/${manifest}`.endsWith(`/${manager.manifest}`));
  if (managers.length === 0) return [];
  return [...parentsOf(manifest).reverse(), ""].flatMap((folder) =>
    managers.flatMap((manager) => manager.lockfiles.map((name) => ({ path: join(folder, name), manager }))),
  );
}
