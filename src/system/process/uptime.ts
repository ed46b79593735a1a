/** In milliseconds, on a clock that is never set. `performance.now` says the same, but takes 2 ms to load. */
export function uptime(): number {
  return process.uptime() * 1000;
}
