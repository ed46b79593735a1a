import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";
import { installed } from "../../support/sandbox.mjs";

const PIP = "pip install -q --no-index --no-build-isolation --disable-pip-version-check";
const VENV = "/usr/bin/python3 -m venv --system-site-packages --without-pip";
const calc = (sum) => `import helper\ndef add(a, b): return ${sum}\ndef main(): print(add(1, 2))\n`;
const manifest = (name, more = "") =>
  `[build-system]\nrequires = []\nbuild-backend = "setuptools.build_meta"\n[project]\nname = "${name}"\nversion = "1"\n${more}`;
const CALC = manifest("calc", '[project.scripts]\ncalc = "calc:main"\n');
const DEVELOP = `from setuptools import setup
setup(name="calc", version="1", package_dir={"": "src"}, packages=["calc"], entry_points={"console_scripts": ["calc=calc:main"]})`;

/** A project whose step changes `add` to the input, with a virtualenv that holds `helper` and what `install` adds. */
function project({ source = "src/calc/__init__.py", files = { "pyproject.toml": CALC }, ...given }) {
  const { at = "../venv", make = VENV, install = `python -m ${PIP} -e .`, check = "check && test $(calc) = 3" } = given;
  const repo = flow(
    {
      inputs: { code: { type: "string" } },
      workspace: { setup: given.setup },
      env: given.env,
      gates: { test: { run: check, baseline: true } },
      landing: { gates: "test", fixAttempts: 0 },
      steps: [{ id: "a", run: `printf %s \${{ inputs.code }} > ${source}; ${given.also ?? ""}`, writes: source }],
    },
    {
      files: {
        ...files,
        [source]: calc("a + b"),
        "tests/test_add.py": "import calc\ndef test_add(): assert calc.add(1, 2) == 3\n",
        ".gitignore": "*.egg-info\n/.venv\n/env\n",
        "../helper/pyproject.toml": manifest("helper", '[project.scripts]\ncheck = "pytest:console_main"\n'),
        "../helper/helper.py": "",
        "../extra/pyproject.toml": manifest("extra"),
        "../extra/extra.py": "",
      },
    },
  );
  symlinkSync(installed("uv"), join(repo.bin, "uv"));
  symlinkSync(repo.dir, join(repo.top, "link"));
  Object.assign(repo.env, { TOP: repo.top, UV_OFFLINE: "1", PYTHONDONTWRITEBYTECODE: "1" });
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: repo.dir, env: repo.env, encoding: "utf8" });
  sh(`${make} ${at}`);
  // By way of a link, as /tmp is on macOS.
  repo.env.VIRTUAL_ENV = `${repo.top}/link/${at}`.replace("link/../", "");
  repo.env.PATH = `${repo.env.VIRTUAL_ENV}/bin:${repo.env.PATH}`;
  sh(`python -m ${PIP} ../helper; ${install}`);
  const contents = () => sh(`cd ${at}; find . -type f -exec cksum {} + | sort`);
  const change = (sum) => repo.run(["-i", `code=${calc(sum)}`]);
  return { ...repo, sh, contents, change };
}

const SITE = '"$VIRTUAL_ENV"/lib/*/site-packages';
test.each(
  Object.entries({
    "a path file": {},
    "a path file that names the checkout by a link": { install: `python -m ${PIP} -e "$TOP/link"` },
    "a finder hook": {
      source: "lib/__init__.py",
      files: { "pyproject.toml": `${CALC}[tool.setuptools]\npackages = ["calc"]\npackage-dir = { calc = "lib" }\n` },
    },
    "an egg-link": { files: { "setup.py": DEVELOP }, install: "python setup.py -q develop 2>/dev/null" },
    "a linked package": { install: `ln -s "$PWD/src/calc" ${SITE}`, check: "check" },
    "a virtualenv in the checkout": { at: ".venv", check: ". .venv/bin/activate && .venv/bin/check && check" },
    "one that uv made": {
      at: "env",
      make: "uv venv -q --system-site-packages --python /usr/bin/python3",
      install: "uv pip install -q --no-build-isolation -e .",
    },
    "a PATH that the workflow builds": { env: { PATH: "${{ env.PATH }}:/opt" } },
  }),
)("gates judge the workspace's code, with %s", async (_, given) => {
  const repo = project(given);
  const good = await repo.change("b + a");
  expect([good.code, good.doc.failure]).toEqual([0, null]);
  expect(repo.git("diff", "--name-only", "HEAD", good.doc.branch)).toMatch(/^\S+__init__.py$/);
  const bad = await repo.change("a - b");
  expect([bad.code, bad.steps.a.failure?.message]).toEqual([1, expect.stringContaining("test_add")]);
});

test.each([`python -m ${PIP}`, "uv pip install -q --no-build-isolation"])(
  "%s in set-up and in a step leaves the user's virtualenv alone, and gates see only set-up's",
  async (install) => {
    const repo = project({
      setup: `${install} --force-reinstall -e . "$TOP/helper"`,
      also: `${install} "$TOP/extra"; python -c 'import extra'`,
      check: "check && test $(calc) = 3 && ! python -c 'import extra'",
    });
    const before = repo.contents();
    expect([(await repo.change("b + a")).code, (await repo.change("a - b")).code]).toEqual([0, 1]);
    expect(repo.contents()).toBe(before);
  },
);

test("uv sync fills the workspace's .venv, not the active one", async () => {
  const repo = project({
    at: ".venv",
    files: { "pyproject.toml": `${CALC}[tool.uv]\nno-build-isolation = true\n` },
    install: "uv sync -q --inexact",
    check: "uv run check",
  });
  repo.commit();
  const before = repo.contents();
  expect([(await repo.change("b + a")).code, (await repo.change("a - b")).code]).toEqual([0, 1]);
  expect(repo.contents()).toBe(before);
});

test("a workspace is used again, and follows what the user installs later", async () => {
  const repo = project({ setup: false, check: "check && python -c 'import extra'" });
  expect((await repo.change("b + a")).doc.failure.kind).toBe("red-base");
  repo.sh(`python -m ${PIP} -e ../extra`);
  for (const sum of ["b + a", "0 + a + b"]) expect((await repo.change(sum)).code).toBe(0);
  expect(repo.sh('ls -d "$CREW_HOME"/checkouts/*/[0-9]* | wc -l') * 1).toBeLessThan(4);
});
