// What works in the user's checkout works in the sandbox, on the workspace's files.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addSubmodule } from "../../support/submodule.ts";
import { boxed, everyConfinedJob, gated, onEachMachine, USUAL } from "./boxed.ts";

onEachMachine((machine) => {
  test("git has the history, submodules, LFS files and a filter's keys", async () => {
    const p = boxed(
      machine,
      ...everyConfinedJob(`
        rm big.bin secret.txt sub/inner; git checkout -q big.bin secret.txt; git -C sub checkout -q inner
        { git log --format=%s | tail -1; git fsck --no-dangling; git status --short; cat big.bin secret.txt sub/inner; } > "$OUT/$WHO" 2>&1`),
    );
    p.git("lfs", "install", "--local");
    p.git("config", "filter.crypt.smudge", 'cat; cat "$(git rev-parse --git-dir)/git-crypt/key"');
    p.git("config", "filter.crypt.clean", "head -1");
    p.write({ ".git/git-crypt/key": "unlocked\n" });
    const attributes = "*.bin filter=lfs\nsecret.txt filter=crypt\n";
    p.commit({ ".gitattributes": attributes, "big.bin": "big\n", "secret.txt": "secret\n" });
    addSubmodule(p, { inner: "inner\n" });
    const run = await p.run();
    expect(run.code, run.said).toBe(0);
    for (const who of ["setup", "agent", "gate"]) expect(p.left(who)).toBe("Start\nbig\nsecret\nunlocked\ninner");
  });

  test("toolchains in the checkout work and stay as they are, and a build folder is not shared", async () => {
    const tool = (name) => `#!/bin/sh\necho ${name}\n`;
    const p = boxed(
      machine,
      ...everyConfinedJob(`
        { hidden; plain; built || true; } > "$OUT/$WHO" 2>/dev/null
        rm -f .tools/bin/hidden "$(command -v plain)" || true`),
    );
    p.commit({ ".gitignore": ".tools\n/bin\ntarget\n" });
    p.write({ ".tools/bin/hidden": tool("hidden"), "bin/plain": tool("plain"), "target/debug/built": tool("built") });
    p.env.PATH = [...[".tools/bin", "bin", "target/debug"].map((path) => join(p.dir, path)), p.env.PATH].join(":");
    const run = await p.run();
    expect(run.code, run.said).toBe(0);
    for (const who of ["setup", "agent", "gate"]) expect(p.left(who)).toBe("hidden\nplain");
    expect([".tools/bin/hidden", "bin/plain"].map(p.read)).toEqual([tool("hidden"), tool("plain")]);
    expect(p.tree(run)).toEqual([".gitignore", "a"]);
  });
});

test("a linked worktree works, and crew finds the agent's stash from outside", async () => {
  const [workflow, { script }] = everyConfinedJob(`git log -1 --format=%s > "$OUT/$WHO"; pwd >> "$OUT/$WHO"`);
  script.a.run = `echo stashed >> README; git stash -q\n${script.a.run}`;
  const p = boxed(USUAL, workflow, { script, files: { README: "" } });
  const linked = join(p.top, "linked");
  p.git("worktree", "add", "-q", linked);
  const run = await p.run({ cwd: linked });
  expect(run.code, run.said).toBe(0);
  expect(p.left("agent")).toBe(`Start\n${linked}`);
  expect(p.show(p.git("for-each-ref", "--format=%(refname)", "refs/crew/*/*.stash-*"), "README")).toBe("stashed");
});

test.each([".", ".crew/flows"])("an uncommitted workflow in %s has its files and its agent", async (folder) => {
  const p = boxed(USUAL, {}, { files: { "lib/word": "old\n" }, file: `${folder}/own.yaml` });
  const up = folder === "." ? "" : "../../";
  p.write({
    [`${folder}/agent.sh`]: '#!/bin/sh\ncat > /dev/null; echo new > lib/word; echo "# mine" >> "$0"; echo Done.',
    [`${folder}/check.sh`]: `#!/bin/sh\ncat lib/word "$(dirname "$0")/${up}lib/word" > "$OUT/gate"`,
    [`${folder}/own.yaml`]: {
      team: { agents: { own: { command: ["./agent.sh"] } }, roles: { writer: { agent: "own", access: "write" } } },
      gates: { check: '"$CREW_WORKFLOW_DIR/check.sh"' },
      steps: [{ id: "a", role: "writer", prompt: "Do it.", gates: "check" }],
    },
  });
  const run = await p.run();
  expect(run.code, run.said).toBe(0);
  expect(p.left("gate")).toBe(folder === "." ? "new\nold" : "new\nnew");
  expect(p.read(`${folder}/agent.sh`)).not.toContain("\n# mine");
  expect(p.tree(run)).toEqual(["lib/word"]);
});

test("outputs by file, the run's diff and results by test reach their readers", async () => {
  const failing = `require("node:test")("adds", () => { throw new Error("wrong"); });`;
  const p = boxed(
    USUAL,
    {
      gates: { check: "node --test" },
      steps: [
        { id: "a", run: "echo a | tee a", writes: "a" },
        { id: "b", dependsOn: "a", run: "cat ${{ steps.a.file }}; tail -1 ${{ run.diff }}" },
        { id: "c", dependsOn: "a", role: "reader", prompt: "Read.", env: { FILE: "${{ steps.a.file }}" } },
        { id: "d", dependsOn: ["b", "c"], run: "touch d", writes: "d", gates: "check", retry: { attempts: 1 } },
      ],
    },
    { files: { "test/a.test.js": failing }, script: { c: { run: 'cp "$FILE" "$OUT/agent"' } } },
  );
  const run = await p.run();
  expect(run.steps.b.output, run.said).toMatch(/^a\s*\+a$/);
  expect(p.left("agent")).toBe("a");
  const [{ result }] = p.journal(run).filter(({ type }) => type === "gate-finished");
  expect(JSON.stringify(result.tests.failed)).toMatch(/"test\/a.test.js.*adds/);
});

test("a set-up is reused only where its path is the same", async () => {
  const setup = { run: 'pwd > made; echo >> "$OUT/setups"', inputs: "flow.yaml" };
  const p = boxed(USUAL, gated('[ "$(cat made)" = "$PWD" ]', { workspace: { setup } }), {
    files: { ".gitignore": "made" },
  });
  const confined = [];
  for (const mode of ["require", "off", "require"]) {
    const run = await p.run({ env: { CREW_SANDBOX: mode } });
    expect(run.code, run.said).toBe(0);
    confined.push(run.doc.confined);
  }
  expect(confined).toEqual([true, false, true]);
});

test("a gate with `sandbox: false` is outside, and the run says so", async () => {
  const p = boxed(USUAL, gated({ run: "touch ~/made", sandbox: false }));
  expect((await p.run()).said).toContain("CREW_SANDBOX is require");
  const run = await p.run({ env: { CREW_SANDBOX: "" } });
  expect([run.code, run.doc.confined, existsSync(join(p.home, "made"))]).toEqual([0, false, true]);
});

test("an active virtualenv in the checkout keeps its packages, and set-up installs beside them", async () => {
  const setup = `.venv/bin/python -c 'import site; open(site.getsitepackages()[0] + "/added.py", "w")'`;
  const gate = `python -c 'import theirs, added, calc; print(calc.__file__, calc.X)' > "$OUT/gate"`;
  const steps = [{ id: "a", run: "echo X = 2 > src/calc.py", writes: "src", gates: "check" }];
  const workflow = gated(gate, { workspace: { setup }, steps, closeout: { proof: false } });
  const p = boxed(USUAL, workflow, { files: { "src/calc.py": "X = 1", ".gitignore": ".venv" } });
  const venv = join(p.dir, ".venv");
  execFileSync("/usr/bin/python3", ["-m", "venv", "--without-pip", venv]);
  const site = join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages");
  p.write({ "theirs.py": "", "calc.pth": join(p.dir, "src") }, site);
  const run = await p.run({ env: { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${p.env.PATH}` } });
  expect(run.code, run.said).toBe(0);
  expect([p.left("gate"), readdirSync(site).sort()]).toEqual([`${p.dir}/src/calc.py 2`, ["calc.pth", "theirs.py"]]);
});
