// What runs have found out about the repository's gates, kept for the runs that follow.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Lesson } from "../../model/events.ts";
import { writeAtomically } from "../../system/process/files.ts";

/** Suites get mended, and a lesson costs time, so it has to be learnt again after this long. */
const LIFETIME_MS = 30 * 24 * 60 * 60_000;

export function recallLessons(store: string): Lesson[] {
  const folder = join(store, "lessons");
  const files = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => name.endsWith(".json"));
  return files.sort().flatMap((name): Lesson[] => {
    const file = join(folder, name);
    try {
      if (Date.now() - statSync(file).mtimeMs < LIFETIME_MS) return [JSON.parse(readFileSync(file, "utf8"))];
      rmSync(file);
    } catch {
      // Another run has just removed it, or someone has edited it. It can be learnt again.
    }
    return [];
  });
}

/** One file for each, so that runs side by side do not overwrite each other's. */
export function rememberLesson(store: string, lesson: Lesson): void {
  mkdirSync(join(store, "lessons"), { recursive: true });
  writeAtomically(join(store, "lessons", `${lesson.kind}-${lesson.subject}.json`), JSON.stringify(lesson));
}
