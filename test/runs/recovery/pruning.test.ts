// `git gc --prune=now` beside a run. It can also delete an object that has just gained a ref, as `lose` does here.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, waitFor, writer } from "../../support/flow.ts";
import { rig, until } from "../../support/rig.ts";

const counted = (id, more = {}) => ({ id, run: `echo ${id} >> "$OUT/ran"; echo ${id} >> ${id}`, writes: id, ...more });

function lose(repo, name) {
  const id = repo.git("rev-parse", name);
  rmSync(join(repo.dir, ".git/objects", id.slice(0, 2), id.slice(2)));
}

/** Runs `script` before each of crew's calls of git. */
function shimGit(repo, script) {
  repo.write({ "../shim/git": `#!/bin/sh\nPATH='${repo.env.PATH}'\n${script}\nexec git "$@"\n` });
  repo.env.PATH = `${join(repo.dir, "../shim")}:${repo.env.PATH}`;
}

const branchOf = (repo) => repo.git("for-each-ref", "--format=%(refname)", "refs/heads/crew");

/** The run succeeded with each file written once, replays, and leaves a repository that git is content with. */
async function expectSound(repo, result, files) {
  expect(result).toMatchObject({ code: 0 });
  const status = await repo.crew(["status"]);
  expect(status.doc.status).toBe("succeeded");
  expect(repo.tree(status).map((path) => [path, repo.show(status, path)])).toEqual(files.map((id) => [id, id]));
  expect(repo.git("for-each-ref", "refs/crew")).not.toContain(".held");
  repo.git("gc", "-q", "--prune=now");
  repo.git("fsck", "--no-reflogs");
}

test("a gc between any two of the git commands that write a step's work costs nothing", async () => {
  const repo = flow({
    maxConcurrency: 1,
    steps: [counted("a"), counted("b", { dependsOn: "a" })],
  });
  shimGit(
    repo,
    `for word in write-tree commit-tree update-ref; do
      case " $* " in *" $word "*)
        [ -e "$OUT/ran" ] && mkdir "$OUT/$word" 2> /dev/null &&
          (unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; git -C '${repo.dir}' gc -q --prune=now < /dev/null)
      esac
    done`,
  );
  const result = await repo.run();
  await expectSound(repo, result, ["a", "b"]);
  expect(repo.lines("ran")).toEqual(["a", "b"]);
});

/** `b` begins on the base and ends after `a` has landed, so its landed commit is not its own. */
const sideBySide = (last, more = {}) =>
  flow({
    maxConcurrency: 2,
    steps: [
      counted("a"),
      { id: "after-a", dependsOn: "a", run: 'touch "$OUT/landed"' },
      counted("b", { run: `${waitFor("landed")}; ${counted("b").run}` }),
      { id: "c", dependsOn: "b", writes: "c", run: last },
    ],
    ...more,
  });

test("a gc while the landing gates run leaves the candidate alone", async () => {
  const gc = 'git -C "$REPO" gc -q --prune=now && git log -p > /dev/null';
  const repo = sideBySide("echo c > c", {
    gates: { check: { run: `[ -e c ] || [ ! -e b ] || { ${gc}; }` } },
    landing: { gates: ["check"] },
  });
  const result = await repo.run([], { env: { REPO: repo.dir } });
  await expectSound(repo, result, ["a", "b", "c"]);
  expect(repo.journal(result).map(({ type }) => type)).not.toContain("commits-pruned");
});

test.each([
  ["a landed commit", "", ["a", "b"], false],
  ["a landed commit", "", ["a", "b"], true],
  ["the first step's file", ":a", ["a", "b", "a"], false],
  ["the second step's file", ":b", ["a", "b", "b"], true],
])("when %s is pruned, only what is gone is done again (%j, ran %j, killed %j)", async (_, path, ran, killed) => {
  const r = rig();
  const repo = sideBySide(`[ -e "$OUT/lost" ] || ${r.command}; echo c > c`);
  const run = repo.start(["run", "flow.yaml"]);
  const last = await r.started("c");
  await until(() => repo.git("ls-tree", "--name-only", branchOf(repo)).includes("b\n"), "the branch");
  if (killed) await run.kill();
  lose(repo, branchOf(repo) + path);
  repo.write({ "../home/lost": "" });
  if (!killed) last.succeed();
  await expectSound(repo, killed ? await repo.crew(["resume"]) : await run.done, ["a", "b", "c"]);
  expect(repo.lines("ran")).toEqual(ran);
});

test("work that is pruned while it waits for its gate is done again, and spends no attempt", async () => {
  const r = rig();
  const repo = flow(
    {
      retry: { attempts: 1 },
      gates: { check: { run: `[ -e "$OUT/lost" ] || ${r.command} check` } },
      steps: [writer("a", { writes: "a", gates: ["check"] })],
    },
    { script: { a: { write: { a: "a" } } } },
  );
  const running = repo.run();
  const gate = await r.started("check");
  lose(repo, repo.git("for-each-ref", "--format=%(refname)", "refs/crew"));
  repo.write({ "../home/lost": "" });
  gate.fail("fatal: bad object HEAD");
  const result = await running;
  await expectSound(repo, result, ["a"]);
  expect(result.doc.notices.join()).toMatch(/pruned.*again: a/);
});

test("pruned artifacts are made again", async () => {
  const repo = flow(
    {
      steps: [
        { id: "build", run: 'echo build >> "$OUT/ran"; echo made > built', artifacts: "built" },
        { id: "use", dependsOn: "build", run: 'test -e "$OUT/lost" && cat built >> "$OUT/ran"' },
      ],
    },
    { files: { ".gitignore": "built\n" } },
  );
  expect((await repo.run()).statuses).toEqual({ build: "done", use: "deadlettered" });
  lose(repo, `${repo.git("for-each-ref", "--format=%(refname)", "refs/crew")}:built`);
  repo.write({ "../home/lost": "" });
  expect((await repo.crew(["retry"])).code).toBe(0);
  expect(repo.lines("ran")).toEqual(["build", "build", "made"]);
  repo.git("gc", "-q", "--prune=now");
});

test("resume mends a run that had succeeded before its commits were pruned", async () => {
  const repo = flow({ steps: [counted("a"), counted("b", { dependsOn: "a" })] });
  await repo.run();
  lose(repo, branchOf(repo));
  expect(() => repo.git("gc", "-q")).toThrow();
  await expectSound(repo, await repo.crew(["resume"]), ["a", "b"]);
  expect(repo.lines("ran")).toEqual(["a", "b", "b"]);
});

test("edits are rescued after a gc has pruned what a killed crew had staged", async () => {
  const repo = flow({ steps: [counted("a")] });
  const r = rig();
  shimGit(repo, `case " $* " in *" commit-tree "*) mkdir "$OUT/once" && ${r.command} commit;; esac`);
  const run = repo.start(["run", "flow.yaml"]);
  await r.started("commit");
  await run.kill();
  repo.git("gc", "-q", "--prune=now");
  expect(await repo.start(["diff", "a"]).done).toMatchObject({ code: 0, stdout: expect.stringContaining("+a") });
});

test("work whose tree was pruned is not merged as if it had deleted every file", async () => {
  const r = rig();
  const repo = flow(
    {
      maxConcurrency: 2,
      gates: { wait: { run: `[ -e "$OUT/lost" ] || ${r.command} wait` } },
      steps: [
        counted("b", { gates: ["wait"] }),
        counted("a", { run: `${r.command}; echo a > a` }),
        { id: "next", dependsOn: "a", run: r.command },
      ],
    },
    { files: { kept: "kept" } },
  );
  const running = repo.run();
  const gate = await r.started("wait");
  (await r.started("a")).succeed();
  (await r.started("next")).succeed();
  lose(repo, `${repo.git("for-each-ref", "--format=%(refname)", "refs/crew/*/*-b")}^{tree}`);
  repo.write({ "../home/lost": "" });
  gate.succeed();
  await expectSound(repo, await running, ["a", "b", "kept"]);
});
