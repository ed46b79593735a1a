import { type CleanOptions, type CleanPlan, planClean, remainsIn } from "../delivery/clean.ts";
import { RUN_ID } from "../runs/journal/store.ts";
import { resolveRun } from "./find.ts";
import type { Site } from "./site.ts";

export type { Kept, Removal } from "../delivery/clean.ts";

/** What cleaning these runs would remove, or with no names what is no longer needed. `runs` are their ids. */
export async function planCleaning(
  site: Site,
  names: string[],
  options: Omit<CleanOptions, "runs">,
): Promise<CleanPlan & { runs?: string[] }> {
  const runs = names.length > 0 ? await Promise.all(names.map((name) => resolve(site, name))) : undefined;
  return { ...(await planClean(site, { ...options, runs })), runs };
}

/** Refs can outlive their run's record. */
async function resolve(site: Site, name: string): Promise<string> {
  return RUN_ID.test(name) && (await remainsIn(site, name)).get(name)?.refs.size ? name : resolveRun(site, name);
}
