import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { detectTestCommand } from "../../../src/service/test-command.ts";
import { project, scratch } from "../../support/project.ts";

const manifest = (script, more = {}) => ({ "package.json": JSON.stringify({ scripts: { test: script }, ...more }) });
const PLACEHOLDER = manifest('echo "Error: no test specified" && exit 1');
const CASE = "import unittest\nclass TestA(unittest.TestCase):\n  def test_a(self): pass\n";

test.each([
  ["npm test", manifest("echo testing && vitest run")],
  ["pnpm test", { ...manifest("vitest"), "pnpm-lock.yaml": "" }],
  ["yarn test", manifest("jest", { packageManager: "yarn@4.1.0" })],
  ["bun run test", { ...manifest("vitest"), "bun.lock": "" }],
  [undefined, PLACEHOLDER],
  [undefined, { "package.json": "{ broken", Makefile: "test := 1\n" }],
  ["go test ./...", { ...PLACEHOLDER, "go.mod": "" }],
  ["make test", { "go.mod": "", Makefile: "all:\n\ntest: all\n" }],
  ["cargo test --workspace", { "Cargo.toml": "[workspace]\n" }],
  ["./mvnw -B test", { "pom.xml": "", mvnw: "" }],
  ["gradle test", { "build.gradle.kts": "" }],
  ["uv run python -m pytest", { "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }],
  ["PYTHONPATH=src python3 -m pytest", { "src/a.py": "", "tests/test_a.py": "" }],
  [
    "python3 -m unittest",
    { "tests/__init__.py": "", "tests/test_a.py": CASE, "env/pyvenv.cfg": "", "env/test_b.py": "" },
  ],
  ["python3 -m unittest discover -s test", { "test/test_a.py": CASE }],
  ["uv run python -m unittest", { "uv.lock": "", "test_a.py": CASE }],
  ["python3 -m pytest", { "test_a.py": CASE, "tox.ini": "pytest" }],
  // unittest would pass over a test of each of these.
  ["python3 -m pytest", { "test_a.py": `${CASE}def test_b(): pass\n` }],
  ["python3 -m pytest", { "test_a.py": `${CASE}class TestB:\n  def test_b(self): pass\n` }],
  ["python3 -m pytest", { "test_a.py": CASE, "b_test.py": CASE }],
  ["python3 -m pytest", { "tests/test_a.py": CASE, "tests/deep/test_b.py": CASE }],
  ["python3 -m pytest", { "tests/test_a.py": CASE, "lib/test_b.py": CASE }],
])("detects %s (%#)", (command, files) => {
  const root = scratch();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  expect(detectTestCommand(root, [root], {})).toBe(command);
});

test("what init writes lints strictly, has schemas that resolve, and runs uncommitted", async () => {
  const tasks = [{ id: "a", role: "builder", prompt: "Add a.", writes: ["src/a"] }];
  const steps = {
    plan: { output: { tasks } },
    "plan/a": { write: { "src/a": "a" } },
    review: { output: { pass: true } },
  };
  const { crew, dir, read } = project({ "src/main": "", "script.yaml": { steps } });
  const command = `test -f src/main # it's "$&": odd`;
  const { json } = await crew(["init", "--json", "--test", command], { cwd: join(dir, "src") });
  expect(json).toMatchObject({ root: dir, kept: [] });
  for (const path of json.written.filter((each) => each.endsWith(".yaml")))
    expect(existsSync(join(dir, dirname(path), /\$schema=(\S+)/.exec(read(path))[1])), path).toBe(true);
  for (const name of ["implement", "fix", "features", "migrate"])
    expect(parse(read(`workflows/${name}.yaml`)).inputs.test.default).toBe(command);
  expect((await crew(["lint", "--strict"])).code).toBe(0);
  const run = await crew(["run", "implement", "-i", "goal=x", "--script", "script.yaml", "--approve", "--json"]);
  expect(run.json.goal.verdict, run.stderr).toBe("achieved");
});

test("init overwrites and hides nothing, and without a test command the run asks for one", async () => {
  const { crew, read, dir } = project({ ...PLACEHOLDER, "workflows/review.yaml": "mine", "workflows/fix.yml": "too" });
  const { stdout } = await crew(["init"]);
  expect(stdout).toMatch(/left alone:\n.*fix.*\n.*review/);
  expect(stdout).toContain("No test command was found");
  expect(read("workflows/review.yaml")).toBe("mine");
  expect(existsSync(join(dir, "workflows/fix.yaml"))).toBe(false);
  expect((await crew(["init", "--json"])).json.written).toEqual([]);
  expect((await crew(["init", "--test", "make check"])).stderr).toContain("--test applies only to new files");
  const run = await crew(["run", "implement", "-i", "goal=x"]);
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("test=")]);
});
