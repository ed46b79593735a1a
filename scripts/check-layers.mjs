// Imports go one way. The pure layers also do no I/O and read no clock.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const pure = ["model", "definition", "plan", "lint", "core", "views"];
const adapters = ["process", "journal", "git", "workspace", "agents", "gates"];
const engine = [...pure, ...adapters, "execute", "runtime"];
const services = [...engine, "queue", "report", "github", "observers"];
const mayImport = {
  model: [],
  definition: ["model"],
  plan: ["model"],
  lint: ["model", "definition", "plan"],
  core: ["model", "definition", "plan", "lint"],
  views: ["model", "definition", "plan", "core"],
  process: ["model"],
  journal: ["model", "process"],
  git: ["model", "plan", "process"],
  workspace: ["model", "plan", "process", "git"],
  agents: ["model", "plan", "process"],
  gates: ["model", "plan", "process"],
  execute: ["model", "definition", "plan", "lint", "process", "git", "workspace", "agents", "gates"],
  runtime: engine,
  queue: ["model", "process", "journal", "git", "agents", "execute"],
  report: engine,
  github: [...engine, "report"],
  observers: [...engine, "report"],
  api: services,
  server: [...services, "api"],
  mcp: [...services, "api"],
  dashboard: ["model", "views"],
  cli: [...services, "api", "server", "mcp"],
};
const IMPURE = /from "node:(?!path|crypto|util)|Date\.now\(|new Date\(\)|Math\.random\(|process\.(env|cwd)/;

const faults = [];
for (const name of readdirSync("src", { recursive: true })) {
  if (!/\.tsx?$/.test(name) || name.includes("generated")) continue;
  const file = join("src", name);
  const layer = name.split("/")[0];
  const text = readFileSync(file, "utf8");
  if (!mayImport[layer]) faults.push(`${file}: the folder ${layer} has no entry in scripts/check-layers.mjs`);
  if (pure.includes(layer) && IMPURE.test(text)) faults.push(`${file}: a pure layer uses ${IMPURE.exec(text)[0]}`);
  for (const [, path] of text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
    const target = relative("src", join(dirname(file), path)).split("/")[0];
    if (target !== layer && target !== ".." && !mayImport[layer]?.includes(target)) {
      faults.push(`${file}: ${layer} may not import ${target}`);
    }
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
