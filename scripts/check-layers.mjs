// Imports go one way: a folder imports only folders above it in this table, and exactly those that it lists.
// The pure folders also do no I/O and read no clock.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const IMPORTS = {
  model: "",
  shell: "",
  definition: "model shell",
  plan: "model",
  lint: "model definition plan",
  core: "model definition plan lint",
  views: "model definition plan core",
  secrets: "model",
  proxy: "model",
  process: "model secrets",
  journal: "model secrets process",
  git: "model secrets process",
  workspace: "model plan secrets process git",
  agents: "model secrets process",
  gates: "model shell",
  execute: "model plan lint secrets process git workspace agents gates",
  runtime: "model definition plan lint core views secrets process journal git agents execute",
  report: "model core views secrets journal git agents runtime",
  delivery: "model core views process journal git workspace execute runtime report",
  queue: "model secrets process journal git execute",
  github: "model core views secrets proxy git gates runtime delivery report",
  observers: "model definition core views secrets proxy process runtime",
  api: "model definition lint core views secrets process journal agents runtime queue github observers",
  server: "model definition lint core views secrets process journal git runtime delivery api",
  mcp: "model core views process git runtime delivery report api",
  dashboard: "model views",
  cli: "model shell definition lint core views secrets process journal git workspace agents gates runtime delivery queue report github api server mcp",
};
const PURE = ["model", "shell", "definition", "plan", "lint", "core", "views"];
const IMPURE = /from "node:(?!path|crypto|util)|Date\.now\(|new Date\(\)|Math\.random\(|process\.(env|cwd)/;

const order = Object.keys(IMPORTS);
const allowed = new Set(order.flatMap((layer) => IMPORTS[layer].match(/\w+/g)?.map((to) => `${layer} ${to}`) ?? []));
const used = new Set();
const faults = [];
for (const name of readdirSync("src", { recursive: true })) {
  if (!/\.tsx?$/.test(name) || name.includes("generated")) continue;
  const file = join("src", name);
  const layer = name.split("/")[0];
  const text = readFileSync(file, "utf8");
  if (!order.includes(layer)) faults.push(`${file}: the folder ${layer} has no entry in scripts/check-layers.mjs`);
  if (PURE.includes(layer) && IMPURE.test(text)) faults.push(`${file}: a pure layer uses ${IMPURE.exec(text)[0]}`);
  for (const [, path] of text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
    const target = relative("src", join(dirname(file), path)).split("/")[0];
    if (target === layer || target === "..") continue;
    used.add(`${layer} ${target}`);
    if (!allowed.has(`${layer} ${target}`)) faults.push(`${file}: ${layer} may not import ${target}`);
  }
}
for (const pair of allowed) {
  const [layer, target] = pair.split(" ");
  if (!used.has(pair))
    faults.push(`scripts/check-layers.mjs: ${layer} no longer imports ${target}; take it off its list`);
  if (order.indexOf(target) > order.indexOf(layer))
    faults.push(`scripts/check-layers.mjs: ${target} is not above ${layer}`);
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
