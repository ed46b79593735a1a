import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Unavailable } from "../measure.mjs";
import { fan, project, ROOT } from "../project.mjs";
import { ratio, time } from "../rows.mjs";

const STEPS = 40;
const GOAL = { atLeast: 3 };

export async function run() {
  if (!existsSync(join(ROOT, "test/suites/agents/node_modules")))
    throw new Unavailable("the agent CLIs (over 1 GB) are not installed: npm ci --prefix test/suites/agents");
  return [...(await compare("pi", { time: GOAL })), ...(await compare("claude", { bytes: GOAL }))];
}

async function compare(provider, goals) {
  const together = await runSteps(provider, { coalesce: { maxTasks: 5 } });
  const alone = await runSteps(provider, {});
  const rowsOf = (name, sample) => [
    time(`${provider}, ${name}: wall time`, [{ ms: sample.ms }]),
    { name: `${provider}, ${name}: processes`, value: sample.processes, unit: "" },
    { name: `${provider}, ${name}: sent to the model`, value: sample.bytes / 1000, unit: "kB" },
  ];
  return [
    ...rowsOf("each alone", alone),
    ...rowsOf("coalesced", together),
    ratio(`${provider}: time alone / coalesced`, [alone], [together], goals.time),
    { name: `${provider}: bytes alone / coalesced`, value: alone.bytes / together.bytes, unit: "×", goal: goals.bytes },
  ];
}

async function runSteps(provider, settings) {
  const { startRig } = await import("../../test/suites/agents/rig.mjs");
  const steps = fan(STEPS, (index) => ({ role: "writer", prompt: `Write s${index}.txt.`, writes: [`s${index}.txt`] }));
  const p = project({
    "README.md": "A project.\n",
    "../flow.yaml": { name: "small", team: { roles: { writer: { access: "write" } } }, steps, ...settings },
  });
  const { env, requests, stop } = await startRig({ home: p.home, bin: p.bin, model, providers: [provider] });
  try {
    const { ms, view } = await p.run("../flow.yaml", STEPS, { flags: ["--agent", provider], env });
    assert.equal(p.git("rev-list", "--count", `main..${view.branch}`), String(STEPS));
    const processes = requests.filter(({ results }) => results.length === 0).length;
    return { ms, processes, bytes: requests.reduce((sum, { bytes }) => sum + bytes, 0) };
  } finally {
    await stop();
  }
}

/** Writes a file for each task of the prompt, then reports them done. */
function model({ prompt, results }) {
  const ids = Array.from(prompt.matchAll(/# Task "(.*)"$/gm), ([, id]) => id);
  if (results.length === 0) return { write: Object.fromEntries(ids.map((id) => [`${id}.txt`, `${id}\n`])) };
  return JSON.stringify({ results: ids.map((id) => ({ id, status: "done", summary: `Wrote ${id}.txt.` })) });
}
