import assert from "node:assert/strict";
import { inTurns, times } from "../measure.mjs";
import { chain, project, sourcePath, sources } from "../project.mjs";
import { growth, ratio, time } from "../rows.mjs";

const STEPS = 30;

export async function run() {
  const small = await inRepository(5000, STEPS, 3);
  const large = await inRepository(50_000, STEPS, 1);
  return [
    time("5,000 files: a first run of one step, which makes a checkout", [small.first]),
    time("5,000 files: 30 writing steps in a chain", small.writers),
    time("5,000 files: a shell loop of 30 `git add -A; git commit`", small.shell),
    ratio("5,000 files: crew / the shell loop", small.writers, small.shell, { atMost: 3 }),
    time("5,000 files: a writing step", small.writers, { atMost: 100 }, STEPS),
    time("5,000 files: a reading step", small.readers, { atMost: 60 }, STEPS),
    time("50,000 files: a first run of one step", [large.first]),
    time("50,000 files: a writing step", large.writers, undefined, STEPS),
    ratio("50,000 files: crew / the shell loop", large.writers, large.shell),
    time("50,000 files: a reading step", large.readers, undefined, STEPS),
    growth("Writing steps, ten times the files", small.writers, large.writers),
    growth("Reading steps, ten times the files", small.readers, large.readers),
  ];
}

async function inRepository(files, count, rounds) {
  const paths = times(count, (index) => sourcePath(index * 163));
  const edit = (index) => `echo '// changed' >> ${paths[index]}`;
  const p = project({
    ...sources(files),
    "../first.yaml": { name: "first", steps: [{ id: "look", run: "ls" }] },
    "../writers.yaml": {
      name: "writers",
      steps: chain(count, (index) => ({ run: edit(index), writes: [paths[index]] })),
    },
    "../readers.yaml": { name: "readers", steps: chain(count, (index) => ({ run: `head -1 ${paths[index]}` })) },
  });
  const loop = times(count, (index) => `${edit(index)}; git add -A; git commit -qm s${index}`).join("\n");
  const assertCommits = (from, to) => {
    assert.equal(p.git("rev-list", "--count", `${from}..${to}`), String(count));
    assert.deepEqual(p.git("diff", "--name-only", from, to).split("\n").sort(), paths.toSorted());
  };
  const first = await p.run("../first.yaml", 1);
  // git rereads files as new as its index, which would slow the shell loop in a repository made a moment ago.
  p.git("update-index", "--refresh", "--force-write-index");
  const samples = await inTurns(rounds, {
    async readers() {
      const sample = await p.run("../readers.yaml", count);
      for (const { output } of sample.view.steps) assert.match(output, /^export const/);
      return sample;
    },
    async writers() {
      const sample = await p.run("../writers.yaml", count);
      assertCommits(sample.view.base, sample.view.branch);
      return sample;
    },
    async shell() {
      const before = p.git("rev-parse", "HEAD");
      const sample = await p.exec(["sh", "-ec", loop]);
      assertCommits(before, "HEAD");
      return sample;
    },
  });
  return { first, ...samples };
}
