import { type ReportFormat, type ReportOptions, renderReport } from "../runs/report/index.ts";
import { readRun } from "./find.ts";
import type { Site } from "./site.ts";

export { REPORT_FORMATS, type ReportFormat } from "../runs/report/index.ts";

export function reportRun(
  site: Site,
  name: string | undefined,
  format: ReportFormat,
  options?: ReportOptions,
): Promise<string> {
  return renderReport(site, readRun(site, name), format, options);
}
