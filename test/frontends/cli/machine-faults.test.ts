import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, writes } from "../../support/flow.ts";
import { CREW, project } from "../../support/project.ts";

test("faults of the machine and a branch named crew are named with a remedy", async () => {
  const repo = project({ "w.yaml": { name: "w", steps: [{ id: "a", run: "true" }] }, "../file": "" });
  const homeless = await repo.crew(["run", "w.yaml"], { env: { CREW_HOME: join(repo.top, "file/home") } });
  expect([homeless.code, existsSync(join(repo.dir, ".git/crew"))]).toEqual([2, false]);
  expect(homeless.stderr).toContain("set CREW_HOME");
  repo.git("branch", "crew");
  expect((await repo.crew(["run", "w.yaml"])).stderr).toContain("git branch -m crew");

  // A limit on the size of files stands in for a full disk.
  const line = `trap '' XFSZ; ulimit -f 1; node "$0" report --format html > ../report.html`;
  const cut = spawnSync("sh", ["-c", line, CREW], { cwd: repo.dir, env: repo.env, encoding: "utf8" });
  expect(cut).toMatchObject({ status: 1, stderr: expect.stringContaining("the output is incomplete") });
});

test("an old git, an old Node and another system each get a clear message", async () => {
  const repo = flow({ steps: [writes("a")] });
  const pretend = (name, code) => {
    repo.write({ [`../${name}.cjs`]: code });
    return { NODE_OPTIONS: `--require "${repo.top}/${name}.cjs"` };
  };
  repo.write({ "../old/git": "#!/bin/sh\necho git version 2.37.0\n" });
  const cases = [
    [/git 2\.38 or newer/, { PATH: `${repo.top}/old:${repo.env.PATH}` }],
    [/needs Node 20.*Node 18/, pretend("node", 'Object.defineProperty(process.versions, "node", { value: "18.0.0" })')],
    [/Linux or macOS.*win32/, pretend("system", 'Object.defineProperty(process, "platform", { value: "win32" })')],
  ];
  for (const [message, env] of cases)
    expect(await repo.run([], { env })).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test.each(["absent", "repo/flow.yaml"])("a TMPDIR that cannot be used is named: %s", async (path) => {
  const p = flow({ steps: [{ id: "a", run: "true" }] });
  const env = { TMPDIR: join(p.top, path) };
  for (const args of [["run", "flow.yaml"], ["demo"], ["doctor"]]) {
    const { code, stdout, stderr } = await p.start(args, { env }).done;
    expect(stdout + stderr).toContain("set TMPDIR to another folder");
    expect(stdout + stderr).not.toMatch(/git was not found|unexpected/);
    expect(code).not.toBe(0);
  }
});

test("a git that is there but fails is quoted", async () => {
  const p = flow({ steps: [{ id: "a", run: "true" }] });
  p.write({ "../bin/git": "#!/bin/sh\necho 'agree to the licence first' >&2; exit 69\n" });
  const { code, stderr } = await p.run();
  expect([code, stderr]).toEqual([2, expect.stringContaining("agree to the licence first")]);
});

test("with no repository, no commit or no agent, the message says what to do", async () => {
  const outside = flow({ steps: [writes("a")] }, { git: false });
  expect(await outside.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("git init") });
  outside.git("init");
  expect(await outside.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("no commit yet") });
  const agentless = await project({ Makefile: "test:\n" }).crew(["run", "implement", "-i", "goal=x"]);
  expect(agentless).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no agent CLI is installed.*crew doctor/s),
  });
});
