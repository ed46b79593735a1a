import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";

/** The values of these variables in a step, with its folder written as W. */
async function seen(names, prepare, workflow = {}) {
  const run = `echo "$PWD"; ${names.map((name) => `echo "\${${name}:-unset}"`).join("; ")}`;
  const repo = flow({ ...workflow, steps: [{ id: "a", run }] }, { files: { "src/a": "" } });
  const { steps, stderr } = await repo.run([], { env: prepare(repo) });
  const [folder, ...values] = steps.a?.output.split("\n") ?? [stderr];
  return values.map((value) => value.replaceAll(folder, "W"));
}

test("a path that leads into the checkout by a link, or by way of another folder, leads into the workspace", async () => {
  const values = await seen(["PYTHONPATH", "NODE_PATH"], ({ top, dir }) => {
    symlinkSync(dir, join(top, "link"));
    return { PYTHONPATH: `${top}/link/src:/opt/lib:src`, NODE_PATH: `${top}/home/../repo/not/there` };
  });
  expect(values).toEqual(["W/src:/opt/lib:src", "W/not/there"]);
});

test("build folders are the workspace's own, whoever names them", async () => {
  const values = await seen(
    ["CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT", "MIX_BUILD_ROOT", "TOX_WORK_DIR", "DUNE_BUILD_DIR"],
    ({ top, dir }) => ({ CARGO_TARGET_DIR: `${top}/t`, UV_PROJECT_ENVIRONMENT: `${dir}/env`, MIX_BUILD_ROOT: "_b" }),
    { env: { TOX_WORK_DIR: "../tox" } },
  );
  expect(values).toEqual(["W/.crew-build/cargo_target_dir", "W/env", "_b", "W/.crew-build/tox_work_dir", "unset"]);
});

test.each([
  ["../home/.cargo/config.toml", '[build]\ntarget-dir = "target"', "W/.crew-build/cargo_build_target_dir"],
  [".cargo/config.toml", "build.target-dir = '/var/shared'", "W/.crew-build/cargo_build_target_dir"],
  [".cargo/config", '[build]\ntarget-dir = "../target"', "W/.crew-build/cargo_build_target_dir"],
  [".cargo/config.toml", '[build]\ntarget-dir = "out"\n# target-dir = "/var/shared"', "unset"],
])("cargo's %s: %j", async (file, text, value) => {
  const values = await seen(["CARGO_BUILD_TARGET_DIR"], (repo) => void repo.commit({ [file]: text }));
  expect(values).toEqual([value]);
});

test("a virtualenv's folder on PATH gives way to the workspace's, which no step's change holds", async () => {
  const repo = flow({
    steps: [{ id: "a", run: 'tool; test "$(command -v tool)" = "$VIRTUAL_ENV/bin/tool"; touch a', writes: "**" }],
  });
  repo.write({ "../v/pyvenv.cfg": "", "../v/bin/python": "#!/bin/sh\n", "../v/bin/tool": '#!/bin/sh\necho "$PATH"' });
  const result = await repo.run([], { env: { PATH: `${repo.top}/v/bin:${repo.env.PATH}` } });
  expect([result.code, repo.tree(result)]).toEqual([0, ["a"]]);
  expect(result.steps.a.output).toContain("/.crew-venv/bin:");
  expect(result.steps.a.output).not.toContain(`${repo.top}/v/bin`);
});
