// The integrations that a run uses. Each is loaded only then.
import { readFileSync } from "node:fs";
import type { Manifest } from "../model/run.ts";
import type { Observer } from "../runs/drive/drive.ts";
import { runPaths } from "../runs/journal/store.ts";
import { StoredRun } from "../runs/store/stored.ts";
import type { Site } from "./site.ts";

const ENDPOINTS = ["", "TRACES_", "METRICS_"].map((signal) => `OTEL_EXPORTER_OTLP_${signal}ENDPOINT`);

export async function observersFor(site: Site, id: string): Promise<Observer[]> {
  const { env } = site;
  const traced = ENDPOINTS.some((name) => env[name]) && env.OTEL_SDK_DISABLED?.toLowerCase() !== "true";
  const notified = notifies(site, id);
  if (!traced && !notified) return [];
  const before = new StoredRun(site, id);
  const observers: Observer[] = [];
  if (notified) observers.push((await import("../integrations/observers/notify/index.ts")).notifier(before.state));
  if (traced) observers.push((await import("../integrations/observers/telemetry/index.ts")).telemetry(before, env));
  return observers;
}

/** Looks at the manifest alone, which spares most runs a second replay of their journal. */
export function notifies(site: Site, id: string): boolean {
  try {
    const { workflow }: Manifest = JSON.parse(readFileSync(runPaths(site.store, id).manifest, "utf8"));
    return workflow.notify.length > 0;
  } catch {
    // Whoever opens the run next says what is wrong with it.
    return false;
  }
}
