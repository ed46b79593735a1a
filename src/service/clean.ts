import { type CleanOptions, type CleanPlan, planClean, remainsIn } from "../delivery/clean.ts";
import { RUN_ID } from "../runs/journal/store.ts";
import { replayBacklog } from "./backlog/store.ts";
import { resolveRun } from "./find.ts";
import type { Site } from "./site.ts";

export type { Kept, Removal } from "../delivery/clean.ts";

/** What cleaning these runs would remove, or with no names what is no longer needed. `runs` are their ids. */
export async function planCleaning(
  site: Site,
  names: string[],
  options: Omit<CleanOptions, "runs" | "neededFor">,
): Promise<CleanPlan & { runs?: string[] }> {
  const runs = names.length > 0 ? await Promise.all(names.map((name) => resolve(site, name))) : undefined;
  const open = [...replayBacklog(site).ledger.entries.values()].filter(({ delivered }) => !delivered);
  const tickets = new Map(open.map(({ id, attempt }) => [attempt?.run, id]));
  // Without the run, the backlog could not learn that a person has merged it.
  const neededFor = (run: string): string | undefined =>
    tickets.has(run) ? `crew serve has yet to deliver its ticket, ${tickets.get(run)}` : undefined;
  return { ...(await planClean(site, { ...options, runs, neededFor })), runs };
}

/** Refs can outlive their run's record. */
async function resolve(site: Site, name: string): Promise<string> {
  return RUN_ID.test(name) && (await remainsIn(site, name)).get(name)?.refs.size ? name : resolveRun(site, name);
}
