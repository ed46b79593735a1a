// Which run, and which step of it, a command line means.

import type { Command } from "commander";
import type { State } from "../../core/state/state.ts";
import { findStep } from "../../core/steering/requests.ts";
import { UserError } from "../../model/errors.ts";
import { listSome } from "../../model/text.ts";
import { runIds } from "../../runs/journal/store.ts";
import { resolveRun } from "../../runs/store/resolve-run.ts";
import { openSite, type Site } from "../../runs/store/site.ts";
import { StoredRun } from "../../runs/store/stored.ts";
import { isDriven } from "../../service/stopped.ts";
import { RUN_HELP } from "./options.ts";

interface Lookups {
  resolve?(site: Site, name: string | undefined): string;
  /** Throws unless the run has such a step. */
  check?(state: State, step: string): unknown;
}

/** Reads `[RUN] [STEP]`, where a lone argument may be a step of the default run. */
export function runAndStep(
  site: Site,
  first: string | undefined,
  second: string | undefined,
  { resolve = resolveRun, check = findStep }: Lookups = {},
): { id: string; step?: string } {
  if (first === undefined || second !== undefined) return { id: resolve(site, first), step: second };
  const named = attempt(() => resolve(site, first));
  if (named === first) return { id: named };
  // A step's whole name counts for more than a piece of a run's id.
  const found = attempt(() => {
    const id = resolve(site, undefined);
    check(new StoredRun(site, id).state, first);
    return { id, step: first };
  });
  if (!(found instanceof UserError)) return found;
  if (!(named instanceof UserError)) return { id: named };
  throw named.message === found.message ? named : new UserError(`${named.message}; ${found.message}`, found.hint);
}

/** Declares a RUN that may be left out before arguments that may not, which commander cannot do. Gives their reader. */
export function takeOptionalRun<Name extends string>(
  command: Command,
  rest: Record<Name, string>,
  runHelp: string = RUN_HELP,
): () => Record<Name, string> & { run?: string } {
  const names = Object.keys(rest);
  command.usage(`[options] [run] ${names.map((name) => `<${name}>`).join(" ")}`).argument("[run]", runHelp);
  for (const [name, help] of Object.entries<string>(rest)) command.argument(`[${name}]`, help);
  return () => {
    const { args } = command;
    // `crew revise RUN` has forgotten its text. It must not send the id to the latest run's agent.
    const isRun = (id: string): boolean => [id, `crew/${id}`, id.split("-").at(-1)].includes(args[0]);
    if (args.length < names.length || (args.length === names.length && [...runIds(openSite().store)].some(isRun)))
      throw new UserError(
        `${command.name()} needs ${names.map((name) => `<${name}>`).join(" and ")}`,
        `usage: crew ${command.name()} ${command.usage()}`,
      );
    const given = args.length > names.length ? ["run", ...names] : names;
    return Object.fromEntries(given.map((name, at) => [name, args[at]])) as Record<Name, string>;
  };
}

/** As `resolveRun`, but with no name it never picks one of several runs that could be steered. */
export function resolveSteered(site: Site, name: string | undefined): string {
  const latest = resolveRun(site, name);
  if (name !== undefined) return latest;
  const live = [...runIds(site.store)].filter((id) => isDriven(site, id));
  if (live.length > 0 && !live.includes(latest)) {
    const { ended } = new StoredRun(site, latest).state;
    if (!ended || ended.status === "waiting") live.unshift(latest);
  }
  if (live.length > 1)
    throw new UserError(`${live.length} runs are under way: ${listSome(live)}`, "name the one that you mean");
  return live[0] ?? latest;
}

function attempt<T>(find: () => T): T | UserError {
  try {
    return find();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
