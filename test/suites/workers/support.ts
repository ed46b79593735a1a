import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Envelopes } from "../../../src/secrets/envelope.ts";
import { cluster, HOLD, KEY } from "./rig.mjs";

/** A cluster that is closed when the test ends, with `workflow` in w.yaml. */
export async function rigFor({ onTestFinished }, workflow, files = {}, options = {}) {
  const rig = await cluster({ "w.yaml": { name: "w", ...workflow }, ...files }, options);
  onTestFinished(rig.close);
  return rig;
}

/** Waits to be let go, then adds its worker's name to a file of its own. */
export function writer(id, more = {}) {
  return { id, run: `${HOLD}\necho "$WORKER" >> ${id}.txt`, writes: [`${id}.txt`], ...more };
}

export async function succeeded(run) {
  const { code, json, stderr } = await (run.done ?? run);
  expect(code, stderr).toBe(0);
  return json;
}

export function stepOf(view, id) {
  return view.steps.find((step) => step.id === id);
}

export function runFile(rig, view, name) {
  return readFileSync(join(rig.dir, ".git/crew/runs", view.run, name), "utf8");
}

/** Collects every message between runs and workers, as it is in Redis and as a holder of the key reads it. */
export async function traffic(rig) {
  const messages = [];
  const envelopes = new Envelopes(KEY);
  const client = rig.client();
  client.on("pmessage", (_, channel, text) => messages.push({ channel, text, body: envelopes.open(channel, text) }));
  await client.psubscribe("crew:*");
  return messages;
}
