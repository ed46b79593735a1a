// Runs on workers: how throughput grows with them, what a remote attempt adds, and what one costs the run's process.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { cluster, KEY } from "../../test/suites/workers/rig.mjs";
import { installed, ROOT, until } from "../../test/support/sandbox.mjs";
import { Unavailable } from "../measure.mjs";

const TEAM = { name: "t", roles: { builder: { agent: "auto", access: "write" } } };
const HOLD_MS = 6000;

export async function run() {
  if (!installed("redis-server")) throw new Unavailable("redis-server is not installed");
  return [...(await throughput()), ...(await overhead()), ...(await fleet(100)), ...(await fleet(1000))];
}

/** Eight agents that wait five seconds and write a file, on one worker and on four, each with one slot. */
async function throughput() {
  const on = (size) =>
    withWriters(8, { delay: "5s" }, async (rig) => {
      for (let index = 0; index < size; index++) await rig.worker(`w${index}`);
      return timed(rig, ["--queue", rig.url]);
    });
  // Both mostly wait, so they can share the machine.
  const [one, four] = await Promise.all([on(1), on(4)]);
  return [{ name: "Throughput of four workers over one", value: one / four, unit: "×", goal: { atLeast: 3.5 } }];
}

/** A chain of writers, so that every attempt needs a push and a fetch each way, and nothing overlaps. */
function overhead() {
  const count = 10;
  return withWriters(count, { chain: true }, async (rig) => {
    await rig.worker("w1");
    const added = [];
    for (let round = 0; round < 3; round++)
      added.push(((await timed(rig, ["--queue", rig.url])) - (await timed(rig, []))) / count);
    return [
      {
        name: "Time that a remote attempt adds",
        value: added.sort((a, b) => a - b)[1],
        unit: "ms",
        goal: { atMost: 500 },
      },
    ];
  });
}

/**
 * The real `crew run` against `size` simulated workers. They are crew's own worker code, each with its own connections,
 * but they share this process and do no work: each holds its job, then answers with a commit that was made beforehand.
 */
function fleet(size) {
  return withWriters(size, {}, async (rig) => {
    const commits = prepareCommits(rig, size);
    let holding = 0;
    let release;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const stop = await simulate(rig, size, async (job) => {
      holding++;
      await released;
      const [{ id, ref }] = job.tasks;
      const work = commits[Number(id.slice(1))];
      mkdirSync(join(rig.remote, "refs/crew-queue", job.run), { recursive: true });
      writeFileSync(join(rig.remote, "refs/crew-queue", job.run, work.commit), `${work.commit}\n`);
      const task = { step: id, outcome: "done", result: { output: null, summary: "" }, work, ref, paths: [id] };
      return { result: { kind: "attempt", tasks: [task] }, refs: { [ref]: work.commit } };
    });
    try {
      const probe =
        "for (const when of ['SIGUSR2', 'exit']) process.on(when, () => console.error('cpu', JSON.stringify(process.cpuUsage())))";
      rig.write({ "probe.cjs": probe }, rig.top);
      const env = { NODE_OPTIONS: `--require "${join(rig.top, "probe.cjs")}"` };
      const crew = rig.run(["--script", "script.yaml", "--concurrency", `${size}`], { env });
      await until(() => holding >= size, `${size} claims`);
      crew.child.kill("SIGUSR2");
      await sleep(HOLD_MS);
      crew.child.kill("SIGUSR2");
      const from = performance.now();
      release();
      const { stderr } = await landed(rig, crew, size);
      const seconds = (performance.now() - from) / 1000;
      if (holding > size) throw new Error(`${holding - size} jobs were handed out twice`);
      const [started, held, ended] = Array.from(stderr.matchAll(/^cpu (.*)$/gm), ([, json]) => {
        const { user, system } = JSON.parse(json);
        return (user + system) / 1000;
      });
      const at = `${size} simulated workers`;
      return [
        { name: `${at}: coordinator CPU per attempt, without git`, value: (started + ended - held) / size, unit: "ms" },
        {
          name: `${at}: coordinator CPU while all are busy`,
          value: (100 * (held - started)) / HOLD_MS,
          unit: "% of a core",
        },
        { name: `${at}: results fetched and landed`, value: size / seconds, unit: "per second" },
      ];
    } finally {
      await stop();
    }
  });
}

async function withWriters(count, { chain, delay }, measure) {
  const steps = Array.from({ length: count }, (_, index) => ({
    id: `s${index}`,
    role: "builder",
    prompt: "Write your file.",
    writes: [`s${index}`],
    dependsOn: chain && index > 0 ? [`s${index - 1}`] : [],
  }));
  const script = { steps: { "*": { delay, write: { "{{id}}": "{{id}}\n" } } } };
  const rig = await cluster({ "w.yaml": { name: "w", team: "t.yaml", steps }, "t.yaml": TEAM, "script.yaml": script });
  try {
    return await measure({ ...rig, count });
  } finally {
    await rig.close();
  }
}

/** The whole command, start-up and clean-up included. */
async function timed(rig, args) {
  const from = performance.now();
  await landed(
    rig,
    rig.start(["run", "w.yaml", "--script", "script.yaml", "--concurrency", "12", "--json", ...args]),
    rig.count,
  );
  return performance.now() - from;
}

async function landed(rig, crew, count) {
  const end = await crew.done;
  if (end.code !== 0 || Number(rig.git("rev-list", "--count", `main..${end.json.branch}`)) !== count)
    throw new Error(`the run did not land its ${count} steps:\n${end.stderr.slice(-2000)}`);
  return end;
}

/** In the remote, one child of the base for each step. */
function prepareCommits(rig, count) {
  const base = rig.git("rev-parse", "main");
  const stream = Array.from(
    { length: count },
    (_, index) =>
      `commit refs/made\nmark :${index + 1}\ncommitter T <t@example.com> 0 +0000\ndata 2\ns\nfrom ${base}\nM 644 inline s${index}\ndata 2\nx\n\nget-mark :${index + 1}\n`,
  );
  const git = (args, input) =>
    execFileSync("git", args, { cwd: rig.remote, env: rig.env, input, encoding: "utf8" }).trim().split("\n");
  const commits = git(["fast-import", "--quiet"], stream.join(""));
  const trees = git(["cat-file", "--batch-check=%(objectname)"], commits.map((id) => `${id}^{tree}\n`).join(""));
  return commits.map((commit, index) => ({ commit, tree: trees[index], base }));
}

/** Gives the function that stops them. */
async function simulate(rig, size, outcomeOf) {
  const outfile = join(rig.top, "queue.cjs");
  const contents = ["../../system/process/files", "address", "link", "protocol", "worker"].map(
    (name) => `export * from "./${name}.ts";`,
  );
  const stdin = { contents: contents.join("\n"), resolveDir: join(ROOT, "src/integrations/workers") };
  await build({ stdin, outfile, bundle: true, platform: "node", logLevel: "error" });
  const require = createRequire(import.meta.url);
  const { append, Link, parseAddress, QUEUE_FILES, startWorker } = require(outfile);
  const work = async (channel) => {
    const order = JSON.parse(readFileSync(await channel.download(QUEUE_FILES.order(channel.ticket.job)), "utf8"));
    const result = QUEUE_FILES.result(channel.ticket.job);
    append(join(channel.folder, result), JSON.stringify(await outcomeOf(JSON.parse(order.job))));
    channel.outbox.watch(result);
    return channel.deliver();
  };
  const options = { repository: rig.remote, providers: [], concurrency: 1, scratch: rig.top, work, say() {} };
  const workers = [];
  for (let index = 0; index < size; index++) {
    const link = await Link.open(parseAddress(rig.url), KEY);
    workers.push({ link, worker: await startWorker(link, { ...options, name: `w${index}` }) });
  }
  return () =>
    Promise.all(
      workers.map(async ({ link, worker }) => {
        worker.giveUp();
        await Promise.race([worker.drain(), sleep(10_000, undefined, { ref: false })]);
        link.close();
      }),
    );
}
