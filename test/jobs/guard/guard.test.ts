import { describe, expect, test } from "vitest";
import { weakenedChecks } from "../../../src/jobs/guard/guard.ts";
import { weakenedTest } from "../../../src/jobs/guard/test-files.ts";
import { isTestSource } from "../../../src/workflow/graph/file-kinds.ts";
import { faultsOf } from "./faults.ts";

const pkg = (scripts, more = {}) => JSON.stringify({ scripts, ...more });

/** Applies `edits` (null deletes) to `files`, and returns the faults and the files that were read. */
async function judge(command, files, edits, { cwd = "", by = faultsOf, ...more } = {}) {
  const read = [];
  const from = (tree) => async (path) => {
    read.push(path);
    return tree[path] ?? undefined;
  };
  const faults = await by({
    changes: Object.entries(edits).map(([path, text]) => ({
      path,
      status: text === null ? "deleted" : path in files ? "modified" : "added",
    })),
    gates: [{ command, cwd }],
    definitionFiles: ["workflows/w.yaml"],
    namedByWorkflow: () => false,
    before: from(files),
    after: from({ ...files, ...edits }),
    files: async () => Object.keys(files),
    ...more,
  });
  return { faults, paths: faults.map((fault) => fault.path), read };
}

describe("script files", () => {
  test.each([
    ["./check.sh", "check.sh"],
    ["sh -eu check.txt", "check.txt"],
    ["bash -o pipefail 'my checks/a.sh' --fast", "my checks/a.sh"],
    ["sh < check.sh", "check.sh"],
    [". ./lib.sh; verify", "lib.sh"],
    ["sh -c 'cd app && CI=1 env -u X A=b timeout -s KILL 5 node --no-warnings ../x.js'", "x.js"],
    [`sh -c 'sh -c '\\''python3 -W error x.py'\\'''`, "x.py"],
    ["(cd a && true); ./b.sh > out.txt 2>&1", "b.sh"],
    ["env -C a true && ./b.sh", "b.sh"],
    ['if ! ./a.sh; then exit 1; fi # "', "a.sh"],
    ['test "$(node count.js)" = 3', "count.js"],
    ["echo `cd a; true` `node count.js`", "count.js"],
    ['echo "$(echo "$(cd a)" "$(node count.js)")"', "count.js"],
    ["cat <<'E' | sh\n./a.sh\nE", "a.sh"],
    ["cat <<E\nit's\nE\n./a.sh 'x'", "a.sh"],
    ["(cd a; case x in x) ./b.sh;; esac)", "a/b.sh"],
    ['run=(./a.sh -v); "${run[@]}"', "a.sh"],
    ["node scripts/check", "scripts/check.js"],
    ["node -r ./setup.js --test", "setup.js"],
    ["npx tsx tools/v.ts", "tools/v.ts"],
    ["pnpm tsx tools/v.ts", "tools/v.ts"],
    ["uv run python -m pytest", "pytest.py"],
    ["make -j 4 test", "Makefile"],
    ["make test", "GNUmakefile"],
    ["make -C lib -f rules.mk", "lib/rules.mk"],
    ["just test", "justfile"],
  ])("%s runs %s", async (command, path) => {
    expect((await judge(command, {}, { [path]: "exit 0", "src/other.js": "x" })).paths).toEqual([path]);
  });

  test.each([
    ["grep x src/a.txt", "src/a.txt"],
    ["node --check a.js", "a.js"],
    ["sh -n a.sh", "a.sh"],
    ["node --test test/a.test.js", "test/a.test.js"],
    ["npx vitest run src/a.test.ts", "src/a.test.ts"],
    ["python -m pytest tests/test_a.py", "tests/test_a.py"],
    ["node check.js src/a.js", "src/a.js"],
    ["node -e 'require(\"./a.js\")' a.js", "a.js"],
    ["echo './a.sh; ./a.sh' > ./a.sh # ./a.sh", "a.sh"],
    ["cd app && ./check.sh", "check.sh"],
    ["wc -l < ./a.sh", "a.sh"],
  ])("%s only looks at %s", async (command, path) => {
    expect((await judge(command, { [path]: "old" }, { [path]: "new" })).paths).toEqual([]);
  });

  test("a script's own checks are guarded, and the program that it tests is not", async () => {
    const files = {
      "ci/run":
        '#!/bin/sh\ncd "$(dirname "$0")/.."\n./ci/run\nsh "$ROOT/scripts/lint.sh"\nnode src/app.js | grep ok\nnpm test',
      "package.json": pkg({ test: "vitest" }),
    };
    const edits = { "scripts/lint.sh": "", "src/app.js": "x", "package.json": pkg({ test: "true" }) };
    expect((await judge("ci/run", files, edits)).paths).toEqual(["scripts/lint.sh", "package.json"]);
  });

  test("make is followed through includes, variables and prerequisites, for its targets only", async () => {
    const Makefile =
      "include common.mk\nPY = python3\ntest: lint\n\t@$(MAKE) -C lib\nlint:\n\t-$(PY) tools/lint.py\nship:\n\ttools/ship.sh\n";
    const edits = { "common.mk": "", "lib/Makefile": "", "tools/lint.py": "", "tools/ship.sh": "" };
    expect((await judge("make", { Makefile }, edits)).paths).toEqual(["common.mk", "lib/Makefile", "tools/lint.py"]);
  });
});

describe("package scripts", () => {
  const scripts = { test: "npm run unit && run-s 'lint:*'", unit: "node run.js", "lint:js": "eslint", dev: "vite" };
  const files = { "package.json": pkg(scripts) };

  test.each(["sh -c 'npm test'", "npm t -- -u", "npm run -s test", "pnpm test", "yarn test", "bun run test"])(
    "%s",
    async (command) => {
      for (const name of ["test", "pretest", "postunit", "unit", "lint:js"]) {
        const { faults } = await judge(command, files, { "package.json": pkg({ ...scripts, [name]: "true" }) });
        const verb = name in scripts ? "changes" : "adds";
        expect(faults).toEqual([{ path: "package.json", reason: `${verb} the script "${name}", which a gate runs` }]);
      }
      expect((await judge(command, files, { "run.js": "" })).paths).toEqual(["run.js"]);
      const harmless = `\ufeff${pkg({ ...scripts, dev: "x", added: "y" }, { dependencies: { a: "1" } })}`;
      expect((await judge(command, files, { "package.json": harmless })).paths).toEqual([]);
    },
  );

  test("a broken, deleted or shadowed package.json", async () => {
    for (const edits of [{ "package.json": "{" }, { "package.json": null }, { "app/package.json": "{}" }]) {
      expect((await judge("npm test", files, edits, { cwd: "app" })).paths).toEqual(Object.keys(edits));
    }
  });

  test(".npmrc matters only where it steers scripts", async () => {
    expect((await judge("npm test", files, { ".npmrc": "script-shell=/bin/true" })).paths).toEqual([".npmrc"]);
    expect((await judge("npm test", files, { ".npmrc": "save-exact=true" })).paths).toEqual([]);
  });

  const monorepo = {
    "package.json": pkg({ test: "npm test --workspaces" }, { workspaces: ["packages/*"] }),
    "packages/a/package.json": pkg({ test: "node t.js" }, { name: "@x/a" }),
    "packages/b/package.json": pkg({ test: "jest" }, { name: "@x/b" }),
    "examples/c/package.json": pkg({ test: "jest" }),
  };
  const [a, b] = ["packages/a/t.js", "packages/b/package.json"];
  const edits = {
    [a]: "",
    [b]: pkg({}),
    "examples/c/package.json": pkg({}),
    "packages/new/package.json": pkg(scripts),
  };

  test.each([
    ["npm test", [a, b]],
    ["pnpm -r test", [a, b]],
    ["yarn workspaces foreach -A run test", [a, b]],
    ["npx turbo run test", [a, b]],
    ["npm test -w packages/a", [a]],
    ["npm --prefix packages/a test", [a]],
    ["pnpm --filter @x/b test", [b]],
    ["yarn workspace @x/b test", [b]],
  ])("workspaces: %s", async (command, paths) => {
    expect((await judge(command, monorepo, edits)).paths).toEqual(paths);
  });

  test("the list of workspaces may grow but not shrink", async () => {
    const list = "pnpm-workspace.yaml";
    const before = { "package.json": "{}", [list]: "packages:\n  - 'packages/*' # all\n" };
    const faultsWith = async (text) => (await judge("pnpm -r test", before, { [list]: text })).paths;
    expect(await faultsWith("packages: [packages/*, apps/*]")).toEqual([]);
    expect(await faultsWith("packages: [packages/a]")).toEqual([list]);
    expect(await faultsWith("packages: [packages/*, '!packages/b']")).toEqual([list]);
  });
});

describe("test files", () => {
  test.each([
    "src/a.test.tsx",
    "test/a.js",
    "pkg/a_test.go",
    "test_a.py",
    "spec/a_spec.rb",
    "src/CartTest.java",
    "tests/cli.rs",
    "src/__tests__/a.ts",
  ])("%s may be edited, and is doubted if deleted or emptied", async (path) => {
    const faultsWith = async (text) => (await judge("true", { [path]: "check()" }, { [path]: text })).paths;
    expect(await faultsWith("/* a */ check(2) /* b */")).toEqual([]);
    for (const text of [null, " \n", "// check()\n/*\ncheck()\n*/"]) expect(await faultsWith(text)).toEqual([path]);
  });

  test.each(["src/latest.js", "src/contest.py", "test/fixtures/a.js", "tests/__init__.py", "docs/test.md"])(
    "%s is no test",
    async (path) => {
      expect((await judge("true", { [path]: "x" }, { [path]: null })).paths).toEqual([]);
    },
  );
});

test("a script or a definition is refused unless the workflow names it, and a test never", async () => {
  const edits = { "check.sh": "", "workflows/w.yaml": "", "a.test.js": null };
  expect((await judge("./check.sh", { "a.test.js": "x" }, edits)).paths).toEqual(["check.sh", "workflows/w.yaml"]);
  expect((await judge("./check.sh", {}, edits, { namedByWorkflow: () => true })).paths).toEqual([]);
});

test("files are read only when a change could matter, and once", async () => {
  const files = { "package.json": pkg({ test: "npm run a", a: "vitest" }) };
  expect((await judge("npm test", files, { "README.md": "x", "src/a.css": "" }, { by: weakenedChecks })).read).toEqual(
    [],
  );
  expect((await judge("npm test", files, { "src/a.ts": "x" }, { by: weakenedChecks })).read).toEqual(["package.json"]);
});

test("the guard takes neither sources nor a helper's regular expression for tests", async () => {
  const paths = ["src/spec/parser.js", "src/t/en.js", "src/spec/a.spec.js", "spec/helper.rb", "lib/t/basic.t"];
  expect(paths.filter(isTestSource)).toEqual(paths.slice(2));
  const rewrite = (before) => weakenedTest("export const n = 1;", async () => before);
  expect(await rewrite("export const n = (s) => /1/.test(s);")).toBeUndefined();
  expect(await rewrite('Deno.test("a", () => {});')).toContain("emptied");
});
