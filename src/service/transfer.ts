// Moving a run between clones, as one file.
import { type Exported, type ExportOptions, exportRun } from "../delivery/export.ts";
import { UserError } from "../model/errors.ts";
import { resolveRun } from "./find.ts";
import type { Site } from "./site.ts";

export { importRun } from "../delivery/import.ts";
export type { ExportOptions };

export function exportTo(site: Site, name: string | undefined, options: ExportOptions): Promise<Exported> {
  if (options.output === "-") throw new UserError("an export does not go to stdout", "give --output a file's path");
  return exportRun(site, resolveRun(site, name), options);
}
