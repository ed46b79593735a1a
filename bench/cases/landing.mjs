import assert from "node:assert/strict";
import { join } from "node:path";
import { fan, project } from "../project.mjs";
import { ratio, time } from "../rows.mjs";

const WRITERS = 32;
export const CULPRIT = 19;

export async function run() {
  const queue = await land({});
  // These two spend nearly all their time waiting for the suite, so they can share the machine.
  const [culprit, single] = await Promise.all([land({}, CULPRIT), land({ maxBatch: 1 })]);
  const rowsOf = (name, sample, goal) => [
    { name: `${name}: suite runs`, value: sample.suites, unit: "", goal },
    time(`${name}: wall time`, [sample]),
  ];
  return [
    ...rowsOf("Queue, no culprit", queue, { atMost: 6 }),
    ...rowsOf("Queue, one culprit", culprit, { atMost: 18 }),
    ...rowsOf("One step at a time, no culprit", single),
    ratio("One at a time / queue", [single], [queue]),
  ];
}

export async function land(settings, culprit, cli) {
  const p = project({ "parts/base.txt": "good\n", "../suites": "", "../agents": "" }, cli);
  const [suites, agents] = ["suites", "agents"].map((name) => join(p.top, name));
  const write = `case $CREW_STEP in s${culprit}) echo bad;; *) echo good;; esac > parts/$CREW_STEP.txt`;
  const agent = { provider: "command", command: ["sh", "-c", `echo $CREW_STEP >> ${agents}; ${write}; echo Done.`] };
  p.write({
    "../flow.yaml": {
      name: "landing",
      team: { agents: { agent }, roles: { writer: { agent: "agent", access: "write" } } },
      maxConcurrency: 16,
      gates: { suite: `echo ran >> ${suites}; sleep 2; ! grep -rq bad parts` },
      landing: { gates: ["suite"], fixAttempts: 0, ...settings },
      steps: fan(WRITERS, (index) => ({ role: "writer", prompt: "Write your part.", writes: [`parts/s${index}.txt`] })),
    },
  });
  const evicted = culprit === undefined ? [] : [`s${culprit}`];
  const sample = await p.run("../flow.yaml", WRITERS - evicted.length, { code: evicted.length });
  const { steps, branch } = sample.view;
  const lines = (file) => p.read(file).trimEnd().split("\n").length;
  const deadletter = steps.filter(({ status }) => status === "deadlettered").map(({ id }) => id);
  assert.deepEqual(deadletter, evicted);
  assert.equal(p.git("diff", "--name-only", "main", branch).split("\n").length, WRITERS - evicted.length);
  assert.equal(lines(agents), WRITERS);
  return { ...sample, suites: lines(suites) };
}
