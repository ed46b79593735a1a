import { expect, test } from "vitest";
import { shellFaults } from "../../../src/workflow/definition/expression/index.ts";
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
