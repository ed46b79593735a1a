import assert from "node:assert/strict";
import { join } from "node:path";
import { inTurns, times } from "../measure.mjs";
import { peersFor } from "../peers.mjs";
import { chain, fan, IN_PLACE, project } from "../project.mjs";
import { memory, ratio, time } from "../rows.mjs";

const PRIVATE = "crew, private checkouts";

/** Four chains of four. Chain k's k-th step takes 2 s and the others 0.2 s, so 2.6 s is ideal and waves take 8. */
const UNEVEN = times(4, (k) =>
  times(4, (index) => ({
    id: `c${k}s${index}`,
    run: `sleep ${index === k ? 2 : 0.2}`,
    ...(index > 0 && { dependsOn: [`c${k}s${index - 1}`] }),
  })),
).flat();

export async function run() {
  const nothing = () => ({});
  const chained = await race(chain(100, nothing), { concurrency: 8, rounds: 7 });
  const fanned = await race(fan(1000, nothing), { concurrency: 8, rounds: 3 });
  const uneven = await race(UNEVEN, { concurrency: 4, rounds: 3, checkouts: true });
  return [
    ...rowsOf("Chain of 100", chained, { wireit: { atMost: 0.45 } }),
    ...rowsOf("Fan of 1,000", fanned, { wireit: { atMost: 0.37 } }),
    memory("Fan of 1,000: crew's memory", fanned.crew, { atMost: 120 }),
    ...rowsOf("Uneven graph", uneven, { make: { atMost: 1.1 } }),
    ratio(`Uneven graph: ${PRIVATE} / make`, uneven[PRIVATE], uneven.make, { atMost: 1.2 }),
  ];
}

function rowsOf(work, samples, goals) {
  const peers = Object.keys(samples).filter((name) => !name.startsWith("crew"));
  return [
    ...Object.entries(samples).map(([name, each]) => time(`${work}: ${name}`, each)),
    ...peers.map((name) => ratio(`${work}: crew / ${name}`, samples.crew, samples[name], goals[name])),
  ];
}

async function race(graph, { concurrency, rounds, checkouts }) {
  const p = project({ "README.md": "A project.\n" });
  const log = join(p.top, "ran");
  // go-task's `echo` writes the newline apart, so two steps that end together would share a line.
  const sign = (id) => `printf '${id}\\n' >> ${log}`;
  const steps = graph.map((step) => ({ ...step, run: step.run ? `${step.run}; ${sign(step.id)}` : sign(step.id) }));
  const flow = { name: "race", maxConcurrency: concurrency, steps };
  p.write({ "../in-place.yaml": { ...flow, ...IN_PLACE }, "../private.yaml": flow });

  const checked = (start) => async () => {
    p.write({ [log]: "" });
    const sample = await start();
    assertRan(steps, p.read(log).trimEnd().split("\n"));
    return sample;
  };
  const contenders = { crew: checked(() => p.crew(["run", "../in-place.yaml"])) };
  if (checkouts) contenders[PRIVATE] = checked(() => p.crew(["run", "../private.yaml"]));
  const cwd = join(p.top, "peers");
  for (const [name, { files, argv, env }] of Object.entries(peersFor(steps, concurrency, cwd, p.env.PATH))) {
    for (const [path, content] of Object.entries(files)) p.write({ [join(cwd, path)]: content });
    const sample = checked(() => p.exec(argv, { cwd, env }));
    // wireit now and then trips over its own lock files in a wide fan. A peer's failed round is not held against it.
    contenders[name] = () => sample().catch(sample).catch(sample);
  }
  return inTurns(rounds, contenders);
}

/** Each step ran once, after those that it depends on. */
function assertRan(steps, ran) {
  assert.deepEqual(ran.toSorted(), steps.map(({ id }) => id).sort());
  for (const { id, dependsOn = [] } of steps) {
    for (const earlier of dependsOn) assert.ok(ran.indexOf(earlier) < ran.indexOf(id), `${id} ran before ${earlier}`);
  }
}
