// Everyday work in this build and in the last release, in turns.
import { inTurns } from "../measure.mjs";
import { CREW, chain, fan, IN_PLACE, project, sourcePath, sources } from "../project.mjs";
import { releasedCli } from "../released.mjs";
import { ratio } from "../rows.mjs";
import { CULPRIT, land } from "./landing.mjs";
import { installedProject } from "./lease.mjs";

export async function run() {
  const signs = (index) => ({ run: `printf 's${index}\\n' >> ../ran` });
  const edits = (index) => ({ run: `echo >> ${sourcePath(index)}`, writes: [sourcePath(index)] });
  const files = {
    ...sources(5000),
    "../chain.yaml": { name: "chain", ...IN_PLACE, steps: chain(100, signs) },
    "../fan.yaml": { name: "fan", ...IN_PLACE, maxConcurrency: 8, steps: fan(1000, signs) },
    "../wide.yaml": { name: "wide", ...IN_PLACE, maxConcurrency: 8, steps: fan(10_000, signs) },
    "../large.yaml": { name: "large", steps: chain(10_000, edits) },
    "../writers.yaml": { name: "writers", steps: chain(30, edits) },
  };
  // Each has a repository of its own, so that neither finds the other's runs and checkouts.
  const builds = [CREW[1], releasedCli()];
  const projects = builds.map((cli) => project(files, cli));
  const compared = (name, rounds, ...args) =>
    sideBySide(
      name,
      rounds,
      projects.map((p) => () => p.crew(args, { bare: true })),
    );
  const installed = [await installedProject(builds[0]), await installedProject(builds[1])];
  return [
    await compared("`crew --version`", 21, "--version"),
    await compared("`crew lint` of 30 steps", 21, "lint", "../writers.yaml"),
    await compared("`crew lint` of 10,000 steps", 5, "lint", "../large.yaml"),
    await compared("`crew plan` of 1,000 steps", 7, "plan", "../fan.yaml"),
    await compared("`crew plan` of 10,000 steps", 5, "plan", "../large.yaml"),
    await compared("30 writing steps in 5,000 files", 13, "run", "../writers.yaml"),
    await compared("Chain of 100", 31, "run", "../chain.yaml"),
    await compared("Fan of 1,000", 9, "run", "../fan.yaml"),
    await compared("`crew status` of 1,000 steps", 11, "status"),
    await compared("`crew report` of 1,000 steps", 11, "report"),
    await compared("`crew resume` of 1,000 steps", 11, "resume"),
    await compared("Fan of 10,000", 3, "run", "../wide.yaml"),
    await compared("`crew status` of 10,000 steps", 7, "status"),
    await compared("`crew report` of 10,000 steps, as HTML", 7, "report", "--format", "html"),
    await sideBySide(
      "A warm lease",
      21,
      installed.map(({ lease }) => lease),
    ),
    await sideBySide(
      "The queue with one culprit",
      3,
      builds.map((cli) => () => land({}, CULPRIT, cli)),
    ),
  ];
}

async function sideBySide(name, rounds, [now, released]) {
  await inTurns(1, { now, released });
  const samples = await inTurns(rounds, { now, released });
  return ratio(`${name} / the last release`, samples.now, samples.released, { atMost: 1.1 });
}
