import assert from "node:assert/strict";
import { inTurns, thousands } from "../measure.mjs";
import { fan, project } from "../project.mjs";
import { growth, time } from "../rows.mjs";

const SIZES = [100, 1000, 10_000];

export async function run() {
  const p = project(Object.fromEntries(SIZES.map((size) => [`${size}.yaml`, workflowOf(size)])));
  const rows = [];
  for (const command of ["lint", "plan", "render"]) {
    const sampler = (size) => async () => {
      const sample = await p.crew([command, `${size}.yaml`]);
      assert.match(sample.stdout, command === "lint" ? /^No faults/ : new RegExp(`s${size - 1}\\b|${thousands(size)}`));
      return sample;
    };
    const samples = await inTurns(3, Object.fromEntries(SIZES.map((size) => [size, sampler(size)])));
    rows.push(
      ...SIZES.map((size) => time(`\`${command}\`, ${thousands(size)} steps`, samples[size])),
      growth(`\`${command}\`, 100 to 1,000`, samples[100], samples[1000]),
      growth(`\`${command}\`, 1,000 to 10,000`, samples[1000], samples[10_000]),
    );
  }
  return rows;
}

/** A tree of writers, in which each four neighbours also share a file. */
function workflowOf(size) {
  const steps = fan(size, (index) => ({
    run: `./build.sh \${{ inputs.mode }} ${index}`,
    writes: [`packages/p${index}/**`, `docs/d${index >> 2}.md`],
    gates: ["test"],
    ...(index > 0 && { dependsOn: [`s${(index - 1) >> 1}`] }),
  }));
  return { name: "large", inputs: { mode: { type: "string", default: "fast" } }, gates: { test: "make test" }, steps };
}
