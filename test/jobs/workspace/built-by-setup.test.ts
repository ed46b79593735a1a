// A set-up that builds must never leave a gate looking at the build of other sources.
import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";

const FILES = { ".gitignore": "dist\nnode_modules\n", "src/a.txt": "good\n", "README.md": "" };
const counted = (script) => `echo ran >> "$OUT/setups"; ${script}`;
const chain = (...runs) =>
  runs.map((run, index) => ({ id: `s${index}`, run, writes: "**", dependsOn: index ? [`s${index - 1}`] : [] }));

test.each([
  ["reads it", "mkdir dist; cat src/*.txt > dist/all", "echo bad > src/a.txt"],
  ["would find it in a folder", "mkdir dist; cat src/*.txt > dist/all", "echo bad > src/b.txt"],
  [
    "would find it in a new folder",
    "mkdir dist; find src -type f | xargs cat > dist/all",
    "mkdir src/x; echo bad > src/x/b",
  ],
  [
    "installs it among the packages",
    "mkdir node_modules; tr -d x < src/a.txt > node_modules/all",
    "echo bad > src/a.txt",
  ],
  ["links to it", "mkdir node_modules; ln src/a.txt node_modules/all", "rm src/a.txt; echo bad > src/a.txt"],
  ["copies it without reading it", "mkdir dist; git show HEAD:src/a.txt > dist/all", "echo bad > src/a.txt"],
])("a gate sees a bad source file through a set-up that %s", async (_, setup, run) => {
  const repo = flow(
    {
      workspace: { setup },
      gates: { good: "cat */all | grep -q good && ! grep -q bad */all" },
      steps: [{ id: "edit", run, writes: "src", gates: "good" }],
    },
    { files: FILES },
  );
  const { code, steps } = await repo.run();
  expect([code, steps.edit.status, steps.edit.error]).toEqual([1, "deadlettered", expect.stringContaining("good")]);
});

test("set-up is not repeated for files that it never looked at, and sees no output of its own when it is", async () => {
  const steps = chain(
    "echo more > README.md; echo new > top.txt; mkdir docs; echo new > docs/page",
    "echo better > src/a.txt",
    "cat dist/all README.md; echo again > README.md",
    "true",
  );
  const setup = counted("mkdir dist && cat src/*.txt >> dist/all");
  const repo = flow({ workspace: { setup }, steps }, { files: FILES });
  const result = await repo.run(["--concurrency", "1"]);
  expect([result.code, result.steps.s2.output]).toEqual([0, "better\nmore"]);
  expect(repo.lines("setups")).toHaveLength(2);
});

test("a set-up script that builds from nothing runs once, whatever appears beside it, until it is edited", async () => {
  const script = `#!/bin/sh\n${counted("mkdir dist; echo ready > dist/marker")}\n`;
  const workflow = { workspace: { setup: "./setup.sh" }, steps: chain("echo a > a", "echo b > b", "cat dist/marker") };
  const repo = flow(workflow, { files: { ...FILES, "setup.sh": script } });
  await repo.run();
  await repo.run();
  expect(repo.lines("setups")).toHaveLength(1);
  repo.commit({ "setup.sh": script.replace("ready", "newer") });
  expect((await repo.run()).steps.s2.output).toBe("newer");
});

test("a build that goes on from a kept cache still depends on the files that it passed over", async () => {
  const setup = "mkdir -p dist; for f in a b; do test -e dist/$f || tr a-z A-Z < src/$f.txt > dist/$f; done";
  const edit = (name) => `rm dist/${name}; echo new ${name} > src/${name}.txt`;
  const steps = chain(edit("a"), edit("b"), "cat dist/a dist/b");
  const repo = flow({ workspace: { setup, keep: "dist" }, steps }, { files: { ...FILES, "src/b.txt": "b\n" } });
  const result = await repo.run(["--concurrency", "1"]);
  expect(result.steps.s2.output).toBe("NEW A\nNEW B");
});

const COMPILES =
  'if grep broken src/a.txt; then echo "error: a.txt does not compile"; exit 2; fi; mkdir dist; cp src/a.txt dist';

test("an agent whose change breaks set-up hears why, and mends it", async () => {
  const repo = flow(
    { workspace: { setup: COMPILES }, gates: { any: "true" }, steps: [writer("edit", { gates: "any" })] },
    { files: FILES, script: { edit: [{ write: { "src/a.txt": "broken" } }, { write: { "src/a.txt": "mended" } }] } },
  );
  const result = await repo.run();
  expect([result.code, result.steps.edit.attempts, repo.show(result, "src/a.txt")]).toEqual([0, 2, "mended"]);
  expect(repo.prompts(result, "edit")[1]).toContain("a.txt does not compile");
});

test("no command runs on half a build", async () => {
  const repo = flow(
    { workspace: { setup: COMPILES }, steps: chain("echo broken > src/a.txt", 'echo ran > "$OUT/ship"') },
    { files: FILES },
  );
  const { code, steps } = await repo.run();
  expect([code, steps.s1.error, repo.lines("ship")]).toEqual([1, expect.stringContaining("set-up"), []]);
});

test("a set-up that fails for a reason of its own blames no step", async () => {
  const setup = 'test ! -e "$OUT/offline" && mkdir node_modules';
  const run = 'touch "$OUT/offline"; echo more > src/a.txt; echo pin > requirements.txt';
  const repo = flow(
    { workspace: { setup }, gates: { any: "true" }, steps: [{ id: "edit", run, writes: "**", gates: "any" }] },
    { files: FILES },
  );
  expect((await repo.run()).statuses).toEqual({ edit: "blocked" });
});
