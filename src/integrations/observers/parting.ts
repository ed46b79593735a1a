// What an observer does when a run has stopped and the process is about to leave.
import { oneLine } from "../../model/text.ts";
import { Countdown } from "../../system/process/countdown.ts";

/** Waits for `work`, but no longer than this, and says whether it ended. */
export async function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: Countdown | undefined;
  const late = new Promise<boolean>((resolve) => {
    timer = new Countdown(ms, () => resolve(false));
  });
  return Promise.race([work.then(() => true), late]).finally(() => timer?.cancel());
}

/** Kept for the end, when the live view has left the terminal. */
export function warn(problem: string): void {
  process.stderr.write(`crew: warning: ${oneLine(problem, 400)}\n`);
}
