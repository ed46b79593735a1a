// How soon a live run's page is usable, and how soon it shows an event, with many steps and a 100 MB log.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { CHROMIUM, launchChromium } from "../../test/suites/ui/chromium.mjs";
import { times, Unavailable } from "../measure.mjs";
import { CREW, fan, IN_PLACE, project } from "../project.mjs";
import { figure } from "../rows.mjs";

const STEPS = 1000;
const ROUNDS = 5;

export async function run() {
  if (!CHROMIUM) throw new Unavailable("Chromium is not installed");
  const steps = [
    { id: "long", run: "{ yes 'a line of a long build log, which is fifty bytes' || true; } | head -c 100000000 >&2" },
    // Each depends on another, so the graph has no fan that would fold at a glance.
    ...fan(STEPS, (at) => ({ run: "true", dependsOn: at ? `s${(at - 1) >> 1}` : "long" })),
    ...times(ROUNDS + 1, (at) => ({ id: `ask${at}`, ask: "Go on?" })),
  ];
  const p = project({ "../flow.yaml": { name: "big", ...IN_PLACE, steps } });
  const { view } = await p.run("../flow.yaml", STEPS + 1, { code: 3 });
  const browser = await launchChromium();
  await p.crew(["resume", "--wait", "--detach"]);
  const samples = [];
  try {
    for (let round = 0; round < ROUNDS; round++) samples.push(await visit(p, view, browser, round));
  } finally {
    await browser.close();
    await p.crew(["cancel", view.run]);
  }
  const timesOf = (key) => samples.map((sample) => sample[key]);
  return [
    figure("A run's page is usable", timesOf("usable"), "ms", { atMost: 1000 }),
    figure("An event shows", timesOf("shown"), "ms", { atMost: 300 }),
  ];
}

/** With a new server and an empty browser cache, so the journal is read from its start. */
async function visit(p, view, browser, round) {
  const [node, ...args] = [...CREW, "ui", "--port", "0"];
  const server = spawn(node, args, { cwd: p.dir, env: p.env, stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [url] = await once(server.stdout, "data");
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
    await page.addInitScript(watchPage, `${STEPS + 2 + round} of`);
    await page.goto(`${`${url}`.trim()}#/${view.run}?step=long`);
    const usable = await page.evaluate(() => window.usable);
    await p.crew(["answer", view.run, `ask${round}`, "yes"]);
    const shownAt = await page.evaluate(() => window.shown);
    await page.close();
    return { usable, shown: shownAt - p.journal(view).findLast(({ type }) => type === "step-ended").at };
  } finally {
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
