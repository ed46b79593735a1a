import assert from "node:assert/strict";
import { join } from "node:path";
import { inTurns } from "../measure.mjs";
import { CREW, chain, project, ROOT } from "../project.mjs";
import { ratio, time } from "../rows.mjs";

const ROUNDS = 31;

export async function run() {
  const p = project({ "../flow.yaml": { name: "small", steps: chain(5, () => ({ run: "echo ok" })) } });
  await p.run("../flow.yaml", 5);
  const printing = (pattern, argv) => async () => {
    const sample = await p.exec(argv, { bare: true });
    assert.match(sample.stdout, pattern);
    return sample;
  };
  const { node, ...commands } = await inTurns(ROUNDS, {
    node: printing(/^$/, [process.execPath, "-e", "0"]),
    "`crew --version`": printing(/^\d+\./, [...CREW, "--version"]),
    "`crew lint` of implement.yaml": printing(/^No faults/, [...CREW, "lint", join(ROOT, "workflows/implement.yaml")]),
    "`crew status` of 5 steps": printing(/succeeded/, [...CREW, "status"]),
  });
  return [
    time("`node -e 0`", node),
    ...Object.entries(commands).flatMap(([name, samples]) => [
      time(name, samples),
      ratio(`${name} / \`node -e 0\``, samples, node, { atMost: 2 }),
    ]),
  ];
}
