// The dependencies are crew's own, installed by `npm ci` from the cache that installing crew filled.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repeat, thousands } from "../measure.mjs";
import { project, ROOT, sources } from "../project.mjs";
import { ratio, time } from "../rows.mjs";

export async function run() {
  const own = (name) => readFileSync(join(ROOT, name), "utf8");
  const p = project({
    ...sources(5000),
    "package.json": JSON.stringify({ ...JSON.parse(own("package.json")), scripts: {} }),
    "package-lock.json": own("package-lock.json"),
    ".gitignore": "node_modules\n",
    "../flow.yaml": { name: "lease", steps: [{ id: "use", run: "test -f node_modules/yaml/package.json" }] },
    "../count.yaml": { name: "count", steps: [{ id: "count", run: "find node_modules -type f | wc -l" }] },
  });
  const setting = (name) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
  const env = {
    npm_config_cache: setting("cache"),
    npm_config_registry: setting("registry"),
    npm_config_prefer_offline: "true",
    npm_config_ignore_scripts: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
  const attempt = async () => {
    const events = p.journal((await p.run("../flow.yaml", 1, { env })).view);
    const at = (wanted) => events.find(({ type }) => type === wanted).at;
    return { ms: at("attempt-finished") - at("attempt-started") };
  };
  const cold = [await attempt()];
  const files = Number((await p.run("../count.yaml", 1, { env })).view.steps[0].output);
  assert.ok(files > 1000);
  const warm = await repeat(7, attempt);
  return [
    time(`Cold: 5,000 files, and \`npm ci\` of ${thousands(files)} more`, cold),
    time("Warm, in a new process, with the step and its snapshot", warm, { atMost: 100 }),
    ratio("Cold / warm", cold, warm),
  ];
}
