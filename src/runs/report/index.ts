// A run's report, in any format.
import type { Site } from "../store/site.ts";
import type { StoredRun } from "../store/stored.ts";
import { Changes } from "./changes.ts";
import { junitOf } from "./junit.ts";
import { markdownOf } from "./markdown.ts";
import { outlineOf } from "./outline.ts";
import { reportOf } from "./report.ts";
import { textOf } from "./text.ts";

export const REPORT_FORMATS = ["text", "markdown", "json", "junit", "html"] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

export interface ReportOptions {
  /** For Markdown: the most that it may take as UTF-8. Detail goes first, and the verdict last. */
  maxBytes?: number;
}

export async function renderReport(
  site: Site,
  run: StoredRun,
  format: ReportFormat,
  { maxBytes }: ReportOptions = {},
): Promise<string> {
  const changes = await Changes.of(site, run);
  const report = await reportOf(site, run, changes);
  switch (format) {
    case "text":
      return textOf(outlineOf(report));
    case "markdown":
      return markdownOf(outlineOf(report), maxBytes);
    case "json":
      return `${JSON.stringify(report, null, 2)}\n`;
    case "junit":
      return junitOf(report);
    case "html":
      return (await import("./html/page.ts")).htmlOf(changes, run, report);
  }
}
