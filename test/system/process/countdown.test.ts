import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Countdown, withTimeout } from "../../../src/system/process/countdown.ts";

let slept: number;
beforeEach(() => {
  slept = 0;
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setImmediate", "Date"] });
  const began = Date.now();
  vi.spyOn(process, "uptime").mockImplementation(() => (Date.now() - began + slept) / 1000);
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test("time asleep does not count, and time awake still does", () => {
  const onEnd = vi.fn();
  const countdown = new Countdown(10_000, onEnd);
  vi.advanceTimersByTime(4100);
  slept = 3_600_000;
  expect(countdown.left).toBeGreaterThan(5500);
  vi.advanceTimersByTime(5500);
  expect(onEnd).not.toHaveBeenCalled();
  vi.advanceTimersByTime(500);
  expect([onEnd.mock.calls.length, countdown.left, vi.getTimerCount()]).toEqual([1, 0, 0]);
});

test.each(["cancel", "refresh"] as const)("news that is waiting when the time is up can still %s it", (method) => {
  const onEnd = vi.fn();
  const countdown = new Countdown(50, onEnd);
  setTimeout(() => countdown[method](), 50);
  vi.advanceTimersByTime(90);
  expect(onEnd).not.toHaveBeenCalled();
  vi.advanceTimersByTime(90);
  expect(onEnd).toHaveBeenCalledTimes(method === "refresh" ? 1 : 0);
});

test("withTimeout aborts late work, and leaves no timer after work that is in time", async () => {
  expect(await withTimeout(2 ** 40, async (signal) => signal.aborted)).toBe(false);
  expect(vi.getTimerCount()).toBe(0);
  const late = withTimeout(500, (signal) => new Promise((end) => signal.addEventListener("abort", () => end("late"))));
  vi.advanceTimersByTime(600);
  expect(await late).toBe("late");
});
