import type { Observer } from "../../../service/continue.ts";

/** Shows a run's progress. */
export interface Display extends Observer {
  /** A line that stays. */
  say(line: string): void;
  /** Gives the terminal to a question, and holds back everything else meanwhile. */
  aside<T>(use: () => Promise<T>): Promise<T>;
}
