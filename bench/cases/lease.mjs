// The dependencies are crew's own, installed by `npm ci` from the cache that installing crew filled.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { repeat, thousands } from "../measure.mjs";
import { project, ROOT, sources } from "../project.mjs";
import { time } from "../rows.mjs";

export async function run() {
  const { cold, files, lease } = await installedProject();
  return [
    time(`Cold: 5,000 files, and \`npm ci\` of ${thousands(files)} more`, [cold]),
    time("Warm, as the first lease of a new process", await repeat(7, lease), { atMost: 100 }),
  ];
}

/** Gives the first lease's sample, the number of files that it installed, and the way to take another. */
export async function installedProject(cli) {
  const own = (name) => readFileSync(join(ROOT, name), "utf8");
  const p = project(
    {
      ...sources(5000),
      "package.json": JSON.stringify({ ...JSON.parse(own("package.json")), scripts: {} }),
      "package-lock.json": own("package-lock.json"),
      ".gitignore": "node_modules\n",
      "../flow.yaml": {
        name: "lease",
        steps: [{ id: "use", run: ": > $HOME/began; test -f node_modules/yaml/package.json" }],
      },
      "../count.yaml": { name: "count", steps: [{ id: "count", run: "find node_modules -type f | wc -l" }] },
    },
    cli,
  );
  const setting = (name) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
  const env = {
    npm_config_cache: setting("cache"),
    npm_config_registry: setting("registry"),
    npm_config_prefer_offline: "true",
    npm_config_ignore_scripts: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
  const lease = async () => {
    const events = p.journal((await p.run("../flow.yaml", 1, { env })).view);
    const asked = events.find(({ type }) => type === "attempt-started").at;
    return { ms: statSync(join(p.home, "began")).mtimeMs - asked };
  };
  const cold = await lease();
  const files = Number((await p.run("../count.yaml", 1, { env })).view.steps[0].output);
  assert.ok(files > 1000);
  return { cold, files, lease };
}
