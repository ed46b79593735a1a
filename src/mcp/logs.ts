import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import type { StoredRun } from "../runtime/stored.ts";
import { checkLogName, type LogFilter, sourceOf } from "../views/log-sources.ts";

const MAX_LOGS = 10;
/** Shared among the logs. It leaves room for JSON's escapes within a result. */
const MAX_BYTES = 24_000;

export async function logsOf({ id, state, paths }: StoredRun, filter: LogFilter): Promise<object> {
  if (filter.step !== undefined) checkLogName(state, filter.step);
  const all = state.jobs.flatMap((job) => sourceOf(state, job, filter) ?? []);
  const latest = all.slice(-MAX_LOGS);
  const share = Math.floor(MAX_BYTES / latest.length);
  const logs = latest.map(async ({ title, file: name }) => {
    const file = join(paths.folder, name);
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const start = Math.max(0, size - share);
    const text = size === 0 ? "" : await textOf(createReadStream(file, { start, end: size - 1 }));
    return { title, file, skippedBytes: start, text: stripVTControlCharacters(text) };
  });
  return { run: id, earlierLogs: all.length - latest.length, logs: await Promise.all(logs) };
}
