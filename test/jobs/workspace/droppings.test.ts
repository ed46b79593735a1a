import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";

const make = (paths) => paths.map((path) => `mkdir -p "$(dirname ${path})"; echo new > ${path}`).join("; ");
const DROPPED = [
  ["__pycache__/a.pyc", "src/__pycache__/b.pyc", ".pytest_cache/v/cache/nodeids", "src/a.egg-info/PKG-INFO"],
  ["src/.DS_Store", ".coverage", "tsconfig.tsbuildinfo", "out/.rustc_info.json", "out/debug/a"],
  ["node_modules/.package-lock.json", "node_modules/a/index.js", "env/pyvenv.cfg", "env/bin/python"],
].flat();

test.each(["src/a", "src/**", "**"])("droppings neither land nor fail the scope %s", async (writes) => {
  const repo = flow({ steps: [{ id: "a", run: make(["src/a", ...DROPPED]), writes }] });
  const result = await repo.run();
  expect([result.code, repo.tree(result), result.doc.notices]).toEqual([0, ["src/a"], []]);
});

test("one lands if it is tracked or named, as do a fixture and a new file among committed packages", async () => {
  const files = { ".DS_Store": "old", "node_modules/a/index.js": "old" };
  const landing = [
    [".DS_Store", "data/.coverage", "data/b.egg-info/PKG-INFO", "fixture/node_modules/c/index.js"],
    ["fixture/pyvenv.cfg", "node_modules/.package-lock.json", "node_modules/a/index.js"],
  ].flat();
  const writes = ["**", "data/.coverage", "data/b.egg-info/**"];
  const repo = flow({ steps: [{ id: "a", run: make([...landing, "data/.DS_Store"]), writes }] }, { files });
  const result = await repo.run();
  expect(repo.git("diff", "--name-only", "HEAD", result.doc.branch).split("\n")).toEqual(landing);
});

test("keep holds a build folder that the project does not ignore", async () => {
  const steps = [
    { id: "a", run: 'mkdir -p "$CARGO_TARGET_DIR"; echo built > "$CARGO_TARGET_DIR/a"; git status --porcelain' },
    { id: "b", dependsOn: "a", run: "cat .crew-build/*/a" },
  ];
  const repo = flow({ workspace: { keep: ".crew-build" }, steps });
  const result = await repo.run([], { env: { CARGO_TARGET_DIR: `${repo.top}/target` } });
  expect([result.steps.a.output, result.steps.b.output]).toEqual(["", "built"]);
});
