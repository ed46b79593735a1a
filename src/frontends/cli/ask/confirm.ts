import type { Site } from "../../../runs/store/site.ts";
import { StoredRun } from "../../../runs/store/stored.ts";
import { printJson, tell } from "../print.ts";

/** Says that a request was carried out. With `json`, stdout gets the run's status instead. */
export function confirm(site: Site, id: string, message: string, { json }: { json?: boolean }): void {
  tell(message, { json });
  if (json) printJson(new StoredRun(site, id).view());
}
