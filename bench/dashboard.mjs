// How soon a live run's page is usable, and how soon it shows an event, with many steps and a 100 MB log.
// Usage: node bench/dashboard.mjs [steps]. Needs a build and Chromium.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { launchChromium } from "../test/ui/chromium.mjs";

const CREW = resolve(import.meta.dirname, "../dist/crew.cjs");
const STEPS = Number(process.argv[2] ?? 1000);
const ROUNDS = 10;

const cwd = mkdtempSync(join(tmpdir(), "crew-bench-"));
const env = { PATH: process.env.PATH, HOME: cwd };
const crew = (...args) => promisify(execFile)(process.execPath, [CREW, ...args], { cwd, env, maxBuffer: Infinity });
const range = (length) => Array.from({ length }, (_, index) => index);
const steps = [
  { id: "long", run: "yes 'a line of a long build log, which is fifty bytes' | head -c 100000000 >&2" },
  // Each depends on another, so the graph has no fan that would fold at a glance.
  ...range(STEPS).map((at) => ({ id: `s${at}`, run: "true", dependsOn: at ? `s${(at - 1) >> 1}` : "long" })),
  ...range(ROUNDS + 1).map((at) => ({ id: `ask${at}`, ask: "Go on?" })),
];
writeFileSync(join(cwd, "w.yaml"), JSON.stringify({ name: "big", workspace: { isolation: "none" }, steps }));

const { run } = JSON.parse((await crew("run", "w.yaml", "--json").catch((waiting) => waiting)).stdout);
await crew("resume", run, "--wait", "--detach");
const browser = await launchChromium();
const [usable, shown] = [[], []];
try {
  for (const round of range(ROUNDS)) await measure(round);
} finally {
  await browser.close();
  await crew("cancel", run);
  rmSync(cwd, { recursive: true, force: true });
}
for (const [name, times] of Object.entries({ "page usable": usable, "event shown": shown })) {
  times.sort((a, b) => a - b);
  console.log(`${name}: median ${Math.round(times[ROUNDS >> 1])} ms, worst ${Math.round(times.at(-1))} ms`);
}

/** With a new server and an empty browser cache, so the journal is read from its start. */
async function measure(round) {
  const server = spawn(process.execPath, [CREW, "ui", "--port", "0"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  try {
    const [url] = await once(server.stdout, "data");
    await page.addInitScript(watchPage, `${STEPS + 2 + round} of`);
    await page.goto(`${`${url}`.trim()}#/${run}?step=long`);
    usable.push(await page.evaluate(() => window.usable));
    await crew("answer", run, `ask${round}`, "yes");
    const at = await page.evaluate(() => window.shown);
    const journal = readFileSync(join(cwd, ".crew/runs", run, "journal.jsonl"), "utf8")
      .trim()
      .split("\n");
    shown.push(at - JSON.parse(journal.findLast((line) => line.includes('"step-ended"'))).at);
  } finally {
    await page.close();
    server.kill();
  }
}

/** In the page. Usable is the graph, the list and the end of the long log, timed from navigation to the next frame. */
function watchPage(progress) {
  const when = (test) =>
    new Promise((done) => {
      const look = () => (test() ? requestAnimationFrame(done) : requestAnimationFrame(look));
      look();
    });
  const find = (selector) => document.querySelector(selector);
  window.usable = when(() => find(".node") && find(".step-row") && find(".panel .tabs"))
    .then(() => find(".panel .tabs button:nth-child(2)").click())
    .then(() => when(() => find("[role=log]")?.textContent.includes("fifty")))
    .then(() => performance.now());
  window.shown = when(() => find("main .meta")?.textContent.includes(progress)).then(() => Date.now());
}
