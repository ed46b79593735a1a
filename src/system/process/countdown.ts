// Every time limit counts only the time in which crew runs. No system clock tells that: all go on while a process is
// stopped, and some while the machine sleeps. So time is counted in short ticks, and a late tick counts little more
// than any other.
import { uptime } from "./uptime.ts";

const TICK_MS = 200;
const LONGEST_TICK_MS = 250;

export class Countdown {
  #left: number;
  #counted = uptime();
  #timer: NodeJS.Timeout | undefined;
  #keepsAlive = true;

  constructor(
    private readonly ms: number,
    private readonly onEnd: () => void = () => {},
  ) {
    this.#left = ms;
    this.#wait();
  }

  /** In milliseconds; 0 once the time is up. */
  get left(): number {
    return Math.max(0, this.#left - Math.min(uptime() - this.#counted, LONGEST_TICK_MS));
  }

  /** Gives it all its time again, unless it has ended or was cancelled. */
  refresh(): void {
    if (!this.#timer) return;
    this.#left = this.ms;
    this.#counted = uptime();
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Lets the process exit before the time is up. */
  unref(): void {
    this.#keepsAlive = false;
    this.#timer?.unref();
  }

  #wait(): void {
    this.#timer = setTimeout(() => this.#tick(), Math.min(this.#left, TICK_MS));
    if (!this.#keepsAlive) this.#timer.unref();
  }

  #tick(): void {
    this.#left = this.left;
    this.#counted = uptime();
    // Node runs timers before it reads what has arrived, which may be the very thing that is waited for.
    setImmediate(() => {
      if (!this.#timer) return;
      if (this.#left > 0) return this.#wait();
      this.cancel();
      this.onEnd();
    });
  }
}

/** Gives `work` a signal that aborts when the time is up. */
export async function withTimeout<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const [signal, countdown] = abortAfter(ms);
  try {
    return await work(signal);
  } finally {
    countdown.cancel();
  }
}

/** In place of `AbortSignal.timeout`, for work whose end the caller does not see. */
export function timeoutSignal(ms: number): AbortSignal {
  const [signal, countdown] = abortAfter(ms);
  countdown.unref();
  return signal;
}

function abortAfter(ms: number): [AbortSignal, Countdown] {
  const late = new AbortController();
  return [late.signal, new Countdown(ms, () => late.abort(new DOMException("it timed out", "TimeoutError")))];
}
