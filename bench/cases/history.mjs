import assert from "node:assert/strict";
import { join } from "node:path";
import { repeat, thousands } from "../measure.mjs";
import { fan, IN_PLACE, project } from "../project.mjs";
import { growth, time } from "../rows.mjs";

const SECOND = { atMost: 1000 };
const GOALS = { "`status`": SECOND, "`resume`": SECOND, "`runs`": SECOND, "`runs`, the first time": SECOND };
const FORMATS = ["text", "markdown", "json", "junit", "html"];

export async function run() {
  return [...(await compare(longRun, "steps")), ...(await compare(manyRuns, "stored runs"))];
}

async function compare(sample, what) {
  const [small, large] = [await sample(1000), await sample(10_000)];
  return Object.keys(small).flatMap((name) => [
    time(`${name}, ${thousands(1000)} ${what}`, small[name], GOALS[name]),
    time(`${name}, ${thousands(10_000)} ${what}`, large[name]),
    growth(name, small[name], large[name]),
  ]);
}

/** A run that stops at a question once its steps are done, so that `resume` has to take it up each time. */
async function longRun(size) {
  const steps = [...fan(size, (index) => ({ run: `echo ${index}` })), { id: "question", ask: "Go on?" }];
  const p = project({ "../flow.yaml": { name: "long", ...IN_PLACE, maxConcurrency: 8, steps } });
  const samples = { "`run`": [await p.run("../flow.yaml", size, { code: 3 })] };
  const counted = new RegExp(`\\b(${size}|${thousands(size)}|s${size - 1})\\b`);
  const sampled = (args, code) =>
    repeat(size > 1000 ? 1 : 3, async () => {
      const sample = await p.crew(args, { code });
      assert.match(sample.stdout, counted);
      return sample;
    });
  samples["`status`"] = await sampled(["status"]);
  samples["`resume`"] = await sampled(["resume"], 3);
  for (const format of FORMATS) samples[`\`report\` as ${format}`] = await sampled(["report", "--format", format]);
  return samples;
}

/** Copies of one real run, each under an id of its own. */
async function manyRuns(count) {
  const p = project({ "../flow.yaml": { name: "short", ...IN_PLACE, steps: fan(5, () => ({ run: "true" })) } });
  const { run: id } = (await p.run("../flow.yaml", 5)).view;
  const [manifest, journal] = ["run.json", "journal.jsonl"].map((name) => p.read(join(p.runFolder(id), name)));
  for (let index = 1; index < count; index++) {
    const copy = `20200101-000000-${String(index).padStart(5, "0")}`;
    const folder = p.runFolder(copy);
    p.write({ [join(folder, "run.json")]: manifest.replace(id, copy), [join(folder, "journal.jsonl")]: journal });
  }
  const list = async () => {
    const sample = await p.crew(["runs"]);
    assert.equal(sample.stdout.match(/succeeded/g).length, count);
    return sample;
  };
  return {
    "`runs`, the first time": [await list()],
    "`runs`": await repeat(3, list),
    "`runs --stats`": [await p.crew(["runs", "--stats"])],
  };
}
