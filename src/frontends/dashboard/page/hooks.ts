import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RunPage } from "../../../views/dashboard/run-page.ts";

/** Single-key shortcuts, which yield to fields, dialogs and the browser's own. */
export function useKeys(keys: Record<string, () => void>): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
      const field = (event.target as Element).closest<HTMLElement>("input, textarea, select");
      if (field && event.key === "Escape") field.blur();
      if (field) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}

/** The time, renewed every `ms` while `ticking`. */
export function useNow(ticking: boolean, ms = 1000): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = ticking ? setInterval(() => setTick(Date.now()), ms) : undefined;
    return () => clearInterval(timer);
  }, [ticking, ms]);
  return Date.now();
}

/** How far a run's time has come: now while it goes on, else when it stopped. */
export function useRunClock(run: Pick<RunPage, "live" | "goal" | "updatedAt">, ms?: number): number {
  // A merge holds a finished run without adding to its time.
  const ticking = run.live && run.goal.verdict === null;
  const now = useNow(ticking, ms);
  return ticking ? now : run.updatedAt;
}

export function useTitle(title: string, needsPerson: boolean): void {
  useEffect(() => {
    document.title = `${needsPerson ? "● " : ""}${title} · crew`;
  }, [title, needsPerson]);
}
