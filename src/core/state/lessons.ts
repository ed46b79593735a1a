// What is known about the repository's gates, from this run and from earlier ones.
import type { Lesson } from "../../model/events.ts";
import { digest } from "./digest.ts";
import type { State } from "./state.ts";

export function learn({ lessons }: State, lesson: Lesson): void {
  const key = `${lesson.kind} ${lesson.subject}`;
  const tests = [...new Set([...(lessons.get(key)?.tests ?? []), ...(lesson.tests ?? [])])];
  lessons.set(key, { ...lesson, tests });
}

export function lessonOn({ lessons }: State, kind: Lesson["kind"], subject: string): Lesson | undefined {
  return lessons.get(`${kind} ${subject}`);
}

export function setupSubject({ manifest }: State): string {
  const { setup, keep } = manifest.workflow.workspace;
  return digest([setup, keep], 16);
}

/** A reused set-up has misled a gate, so every job gets one that is made for its tree. */
export function repeatsSetup(state: State): boolean {
  return state.lessons.size > 0 && lessonOn(state, "setup", setupSubject(state)) !== undefined;
}
