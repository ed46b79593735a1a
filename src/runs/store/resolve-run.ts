// Which run a person means.
import { existsSync } from "node:fs";
import type { State } from "../../core/state/state.ts";
import { UserError } from "../../model/errors.ts";
import { listSome } from "../../model/text.ts";
import { runIds, runPaths } from "../journal/store.ts";
import type { Site } from "./site.ts";
import { StoredRun } from "./stored.ts";

interface WaitsFor {
  /** Ends the sentence "2 runs wait for …". */
  what: string;
  test(state: State): boolean;
}

/**
 * A run's id, given that id, its start or end, or the run's branch. No name means the latest run, unless another
 * is the only one that `waitsFor` something.
 */
export function resolveRun(site: Site, name: string | undefined, waitsFor?: WaitsFor): string {
  if (name === undefined) return (waitsFor && waitingRun(site, waitsFor)) ?? latestRun(site);
  const wanted = name.replace(/^crew\//, "");
  if (/^[\w-]+$/.test(wanted) && existsSync(runPaths(site.store, wanted).manifest)) return wanted;
  const latest = latestRun(site);
  if (wanted === "latest") return latest;
  const found = [...runIds(site.store)].filter((id) => wanted !== "" && (id.startsWith(wanted) || id.endsWith(wanted)));
  const id = atMostOne(found, `"${name}" matches ${found.length} runs`);
  if (!id) throw new UserError(`there is no run "${name}"`, "list them: crew runs");
  return id;
}

function latestRun(site: Site): string {
  const [latest] = runIds(site.store);
  if (latest) return latest;
  throw new UserError(
    `there is no run in ${site.repo ? "this repository" : "this folder"}`,
    "start one: crew run implement -i goal=…",
  );
}

function waitingRun(site: Site, waitsFor: WaitsFor): string | undefined {
  const found = [...runIds(site.store)].filter((id) => {
    try {
      return waitsFor.test(new StoredRun(site, id).state);
    } catch (error) {
      // A run that cannot be read waits for nothing, and must not stand in the way of the others.
      if (error instanceof UserError) return false;
      throw error;
    }
  });
  return atMostOne(found, `${found.length} runs wait for ${waitsFor.what}`);
}

function atMostOne(ids: string[], ambiguity: string): string | undefined {
  if (ids.length > 1) throw new UserError(`${ambiguity}: ${listSome(ids)}`, "name the one that you mean");
  return ids[0];
}
