// What an observer does when a run has stopped and the process is about to leave.
import { oneLine } from "../model/text.ts";

/** Waits for `work`, but no longer than this. */
export async function within(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  await Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** Kept for the end, when the live view has left the terminal. */
export function warn(problem: string): void {
  process.stderr.write(`crew: warning: ${oneLine(problem, 400)}\n`);
}
