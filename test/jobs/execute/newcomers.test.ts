// What newcomers and script authors write: the honest is accepted, and nothing that failed passes.
import { expect, test } from "vitest";
import { readReplies } from "../../../src/jobs/agents/reply.ts";
import { weakenedTest } from "../../../src/jobs/guard/test-files.ts";
import { shellFaults } from "../../../src/workflow/definition/expression/index.ts";
import { isTestSource } from "../../../src/workflow/graph/file-kinds.ts";
import { IN_PLACE, shell, waitForLanding } from "../../support/calls.ts";
import { flow, reader, waitFor, writer } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

const FILE = "${{ steps.a.file }}";
const isRefused = (command) => shellFaults(command.replaceAll("§", () => FILE)).length > 0;

test("the file of a step's output is never run, and may be read by a fixed program", () => {
  const run = ["sh §", "bash -e §", ". §", "§", "sh < §", "cat § | sh", "node §", "awk -f § x", 'f=§; sh "$f"'];
  const substituted = ['eval "$(cat §)"', 'sh -c "$(head -1 < §)"', 'c=$(cat §); eval "$c"', 'echo "$(cat §)" | sh'];
  expect([...run, ...substituted].filter((command) => !isRefused(command))).toEqual([]);
  const read = [
    "sh check.sh §",
    "sh -n §",
    "node --check §",
    "grep node §",
    "awk '{ print }' §",
    "python3 -mjson.tool §",
    "cat § | node script.js",
    `node -e 'require("fs").readFileSync("§")'`,
    'python3 <<E\nopen("§")\nE',
    'sh -c "wc -l §"',
    "echo wc § | sh",
  ];
  expect(read.filter(isRefused)).toEqual([]);
});

test("lint follows such a file, accepts odd but sound definitions, and warns of likely slips", async () => {
  const after = (id, more) => ({ id, dependsOn: "a", ...more });
  const workflow = {
    team: { agents: { mine: { provider: "command", command: "python3 agent.py" } }, roles: {} },
    gates: { check: "npm run lint\nnpm test\n" },
    closeout: { gates: ["check"] },
    steps: [
      { id: "a", run: "true", output: { $ref: "#/$defs/List%3CT%3E", $defs: { "List<T>": { type: "array" } } } },
      after("env", { env: { F: FILE }, run: 'wc "$F"; sh "$F"' }),
      after("item", { forEach: [FILE], run: "sh ${{ item }}" }),
      after("with", { uses: "./inner.yaml", with: { path: FILE } }),
      after("names", { run: "true", writes: ["Smith, John.md", "src/**, docs/**"] }),
      after("rounds", { forEach: [1], run: "true", loop: { until: "item == 1", max: 2 } }),
    ],
  };
  const inner = { inputs: { path: { type: "string" } }, steps: [{ id: "b", run: "sh ${{ inputs.path }}" }] };
  const repo = project({ "flow.yaml": workflow, "inner.yaml": inner }, { git: false });
  const { stdout } = await repo.crew(["lint", "flow.yaml"]);
  const found = [...stdout.matchAll(/: (error|warning): .* \[(.*)\]$/gm)].map((match) => `${match[1]} ${match[2]}`);
  expect(found).toEqual([
    "warning bad-agent",
    "error unsafe-shell",
    "error unsafe-shell",
    "warning bad-glob",
    "error bad-glob",
    "error unavailable-context",
    "error unsafe-shell",
  ]);
  expect(stdout).toContain("a loop repeats the whole forEach");
});

test.each([
  ['\u001b[31m{"results":[{"status":"failed"}]}\u001b(B\u001b[m', "failed"],
  ['{\u001b[34;1m"results"\u001b[0m:[{"status":"failed"}]}', "failed"],
  ['{"id":"a","status":"failed"}', "failed"],
  ['{"results":[{"status":"failed"}]}\n{"level":"info"}', "invalid"],
  ['{"usage":{"usd":1},"results":[{"status":"failed"}]}\nbye', "invalid"],
  ['{\n  "usage": {\n    "usd": 1\n  },\n  "results": [{ "status": "failed" }]\n}\nbye', "invalid"],
])("the reply %j is no success", (text, status) => {
  expect(readReplies(text, [{ id: "a" }])).toMatchObject([{ status }]);
});

test("a cost on a line of its own counts, coloured or quoted, and is no part of the answer", async () => {
  const team = {
    agents: { mine: shell(`printf 'answer\\n\\033[2m{"usage":{"usd":"0.5"}}\\033[0m\\n'`) },
    roles: { reader: { agent: "mine" } },
  };
  const { doc, steps } = await flow({ ...IN_PLACE, team, steps: [reader("a")] }, { git: false }).run();
  expect([steps.a.output, doc.usage.usd]).toEqual(["answer", 0.5]);
});

test("a change lost in a conflict without markers must be made again, whatever else the step changes", async () => {
  const script = {
    first: { append: { image: "first" }, run: waitFor("later") },
    later: [
      { append: { image: "later", notes: "later" }, run: `touch "$OUT/later"; ${waitForLanding("first")}` },
      { append: { notes: " and more" } },
      { append: { image: "later" } },
    ],
  };
  const repo = flow(
    { overlap: "merge", steps: [writer("first"), writer("later")] },
    { script, files: { image: "\0" } },
  );
  const result = await repo.run();
  expect([result.code, repo.show(result, "image"), repo.show(result, "notes")]).toEqual([0, "\0firstlater", "later"]);
  expect(repo.prompts(result, "later")[2]).toContain("its change to image was lost");
});

test("a lockfile inside a submodule is refreshed with its manifest", async () => {
  const manifest = (version) => JSON.stringify({ name: "lib", version });
  const step = { id: "bump", run: `echo '${manifest("2.0.0")}' > lib/package.json`, writes: "lib/package.json" };
  const repo = flow({ workspace: { setup: false }, steps: [step] });
  repo.write({ "lib/package.json": manifest("1.0.0"), "lib/package-lock.json": '{ "lockfileVersion": 3 }' });
  const lib = (...args) => repo.git("-C", "lib", ...args);
  lib("init", "-q");
  lib("add", ".");
  lib("commit", "-qm", "Start");
  repo.git("submodule", "add", "-q", "./lib", "lib");
  repo.commit();
  const { code, doc } = await repo.run([], { env: { npm_config_offline: "true" } });
  expect(code).toBe(0);
  expect(lib("show", `${repo.git("rev-parse", `${doc.branch}:lib`)}:package-lock.json`)).toContain("2.0.0");
});

test("the guard takes neither sources nor a helper's regular expression for tests", async () => {
  const paths = ["src/spec/parser.js", "src/t/en.js", "src/spec/a.spec.js", "spec/helper.rb", "lib/t/basic.t"];
  expect(paths.filter(isTestSource)).toEqual(paths.slice(2));
  const rewrite = (before) => weakenedTest("export const n = 1;", async () => before);
  expect(await rewrite("export const n = (s) => /1/.test(s);")).toBeUndefined();
  expect(await rewrite('Deno.test("a", () => {});')).toContain("emptied");
});

test("a quoted default or choice has its input's type", async () => {
  const inputs = {
    deploy: { type: "boolean", default: "false" },
    jobs: { type: "number", default: "3" },
    level: { type: "number", enum: ["1", "2"] },
    options: { type: "object", default: '{"a": 1}' },
  };
  const steps = [{ id: "deploy", when: "inputs.deploy", run: "true" }];
  const repo = flow({ ...IN_PLACE, inputs, steps, outputs: { all: "${{ inputs }}" } }, { git: false });
  const { doc, statuses } = await repo.run(["-i", "level=2"]);
  expect([statuses.deploy, doc.outputs.all]).toEqual([
    "skipped",
    { deploy: false, jobs: 3, level: 2, options: { a: 1 } },
  ]);
});

test("a missing CLI that the team names is not answered with another CLI's package", async () => {
  const repo = flow({ ...IN_PLACE, steps: [reader("a", { agent: "codex" })] }, { git: false });
  const { code, stderr } = await repo.crew(["run", "flow.yaml"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/codex is not installed.*\nhint: `crew doctor` says how/)]);
});
