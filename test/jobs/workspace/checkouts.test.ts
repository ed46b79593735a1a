import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, writer, writes } from "../../support/flow.ts";

test("in a monorepo a broken library turns its importer's gate red, and a new package is installed and locked", async () => {
  const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", ...more });
  const files = {
    ".gitignore": "node_modules\n",
    ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
    "package.json": manifest("top", { workspaces: ["packages/*"] }),
    "packages/lib/package.json": manifest("lib"),
    "packages/lib/index.js": "module.exports = 'sound'",
    "packages/app/package.json": manifest("app", { dependencies: { lib: "*" } }),
    "packages/app/check.js": "if (require('lib') !== 'sound') throw new Error('lib is ' + require('lib'))",
  };
  const script = {
    breaks: { write: { "packages/lib/index.js": "module.exports = 'broken'" } },
    borrows: { write: { "packages/lib/index.js": "module.exports = require('only-yours')" } },
    adds: { write: { "packages/new/package.json": manifest("new"), "packages/new/index.js": "" } },
  };
  const steps = [
    writer("breaks", { writes: "packages/lib", gates: "app" }),
    writer("borrows", { writes: "packages/lib", gates: "app" }),
    writer("adds", { writes: "packages/new", gates: "installed", priority: -1 }),
  ];
  const gates = { app: "node packages/app/check.js", installed: "test -f node_modules/new/index.js" };
  const repo = flow({ retry: { attempts: 1 }, maxConcurrency: 1, gates, steps }, { files, script });
  execFileSync("npm", ["install"], { cwd: repo.dir, env: repo.env, stdio: "pipe" });
  repo.commit({ "node_modules/only-yours/index.js": "module.exports = 'sound'" });

  const result = await repo.run([], { env: { NODE_PATH: join(repo.dir, "node_modules") } });
  expect(result.steps.breaks.failure.detail).toContain("lib is broken");
  expect(result.steps.borrows.failure.detail).toContain("Cannot find module 'only-yours'");
  expect(result.steps.adds.status).toBe("done");
  expect(repo.show(result, "package-lock.json")).toContain("packages/new");
});

test("in a shallow clone a step works under the cache folder, and can see origin but not push to it", async () => {
  const run = "pwd; git remote get-url origin; git push -q origin HEAD:refs/heads/pushed || echo refused; touch a";
  const repo = flow({ steps: [{ id: "a", run, writes: "a" }] });
  repo.commit();
  const cwd = join(repo.top, "shallow");
  repo.git("clone", "-q", "--depth=1", `file://${repo.dir}`, cwd);
  const { doc, steps } = await repo.run([], { cwd, env: { CREW_HOME: undefined } });
  const [folder, ...rest] = steps.a.output.split("\n");
  expect(folder.slice(repo.home.length)).toMatch(/^\/(\.cache|Library\/Caches)\/crew\//);
  expect([rest, repo.git("branch")]).toEqual([[`file://${repo.dir}`, "refused"], "* main"]);
  expect(repo.git("-C", cwd, "diff", "--name-only", "HEAD", doc.branch)).toBe("a");
  expect(repo.git("-C", cwd, "status", "--porcelain", "--ignored")).toBe("");
});

test("--base picks the start, an edited definition needs no commit, and the summary names a touched checkout", async () => {
  const repo = flow({ steps: [writes("old")] });
  const first = repo.git("rev-parse", "HEAD");
  repo.commit({ later: "1" });
  repo.write({ "flow.yaml": { steps: [{ id: "a", run: 'ls; echo $CREW_RUN > "$CREW_WORKFLOW_DIR/reached"' }] } });
  const plain = await repo.start(["run", "flow.yaml"]).done;
  expect([plain.code, plain.stdout + plain.stderr]).toEqual([0, expect.stringMatching(/checkout.*reached/)]);
  const { doc, steps } = await repo.run(["--base", "HEAD~1"]);
  expect([doc.base, steps.a.output]).toEqual([first, "flow.yaml"]);
});

test("set-up runs again before the gate of a step that changed a manifest, and a gate gets the keys it names", async () => {
  const gates = {
    fresh: {
      run: 'cmp package.json installed && test "$A_TOKEN,$B_TOKEN" = dummy-a,',
      env: { A_TOKEN: "${{ env.A_TOKEN }}" },
    },
  };
  const workspace = { setup: 'cp package.json installed; echo ran >> "$OUT/setup"' };
  const steps = [
    writes("plain", { gates: "fresh" }),
    { id: "manifest", dependsOn: "plain", run: `echo '{"a":1}' > package.json`, writes: "*", gates: "fresh" },
  ];
  const repo = flow({ maxConcurrency: 1, workspace, gates, steps }, { files: { "package.json": "{}" } });
  const result = await repo.run([], { env: { A_TOKEN: "dummy-a", B_TOKEN: "dummy-b" } });
  expect([result.code, repo.lines("setup").length, repo.tree(result)]).toEqual([0, 2, ["package.json", "plain"]]);
});

test("the package script that a gate runs may be edited only by a step that names its file", async () => {
  const scripts = (test) => ({ write: { "package.json": { scripts: { test } } } });
  const repo = flow(
    {
      retry: { attempts: 1 },
      gates: { test: "npm test" },
      steps: [writer("wide"), writer("named", { writes: "package.json" })],
    },
    { script: { "*": scripts("true") }, files: { "package.json": JSON.stringify({ scripts: { test: "false" } }) } },
  );
  const { steps } = await repo.run();
  expect([steps.wide.error, steps.named.status]).toEqual([expect.stringContaining('the script "test"'), "done"]);
});

test("setup: false installs nothing, and a gate finds a copied file that is never committed", async () => {
  const files = { ".gitignore": ".env\n", "package.json": JSON.stringify({ scripts: { preinstall: "exit 1" } }) };
  const workspace = { setup: false, copy: ".env" };
  const repo = flow(
    { workspace, gates: { env: "grep -q A=1 .env" }, steps: [writes("a", { gates: "env" })] },
    { files },
  );
  repo.write({ ".env": "A=1\n" });
  const result = await repo.run();
  expect([result.code, repo.tree(result)]).toEqual([0, [".gitignore", "a", "package.json"]]);
});
