// Which run, and which step of it, a command line means.

import type { Command } from "commander";
import { UserError } from "../../model/errors.ts";
import { namesRun, readRun, readStep, resolveRun, type StoredRun } from "../../service/find.ts";
import { openSite, type Site } from "../../service/site.ts";
import { RUN_HELP } from "./options.ts";

interface Lookups {
  resolve?(site: Site, name: string | undefined): string;
  /** Throws unless the run has such a step. */
  check?(run: StoredRun, step: string): unknown;
}

/** Reads `[RUN] [STEP]`, where a lone argument may be a step of the default run. */
export function runAndStep(
  site: Site,
  first: string | undefined,
  second: string | undefined,
  { resolve = resolveRun, check = readStep }: Lookups = {},
): { id: string; step?: string } {
  if (first === undefined || second !== undefined) return { id: resolve(site, first), step: second };
  const named = attempt(() => resolve(site, first));
  if (named === first) return { id: named };
  // A step's whole name counts for more than a piece of a run's id.
  const found = attempt(() => {
    const id = resolve(site, undefined);
    check(readRun(site, id), first);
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
    if (args.length < names.length || (args.length === names.length && namesRun(openSite(), args[0])))
      throw new UserError(
        `${command.name()} needs ${names.map((name) => `<${name}>`).join(" and ")}`,
        `usage: crew ${command.name()} ${command.usage()}`,
      );
    const given = args.length > names.length ? ["run", ...names] : names;
    return Object.fromEntries(given.map((name, at) => [name, args[at]])) as Record<Name, string>;
  };
}

function attempt<T>(find: () => T): T | UserError {
  try {
    return find();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
