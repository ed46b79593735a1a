// What people do after a run has ended: rewrite its merge, take a request back, edit and reuse, prune.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { table } from "../../src/views/text.ts";
import { flow, writer, writes } from "../support/flow.ts";
import { CREW, project } from "../support/project.ts";
import { rig } from "../support/rig.ts";

const ONCE = { attempts: 1 };

test("a revision that takes a file back reaches a branch whose merge was rewritten, and a failed one can be withdrawn", async () => {
  const script = {
    a: { write: { kept: "1", undone: "2" } },
    "revise-1": { run: "rm undone" },
    "revise-2": { run: "true" },
  };
  const repo = flow({ retry: ONCE, steps: [writer("a")] }, { script });
  const { doc } = await repo.run();
  repo.git("switch", "-qc", "edited");
  await repo.crew(["merge", "--strategy", "squash"]);
  repo.git("rm", "-q", "kept");
  repo.git("commit", "-q", "--amend", "-m", "Less");
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--squash", doc.branch);
  repo.commit({}, "By hand");

  expect((await repo.crew(["revise", doc.run])).stderr).toContain("revise needs <text>");
  await repo.crew(["revise", "Drop it"]);
  expect((await repo.crew(["clean", "--dry-run"])).doc.kept).toMatchObject([{ reason: "its work is not merged" }]);
  expect(await repo.crew(["revise", "In vain"])).toMatchObject({
    code: 1,
    steps: { "revise-2": { withdrawable: true } },
  });
  expect((await repo.crew(["cancel", "a"])).code).toBe(2);
  expect(await repo.crew(["cancel", "revise-2"])).toMatchObject({ doc: { status: "waiting" } });
  expect(await repo.crew(["resume"])).toMatchObject({ code: 0, statuses: { "revise-2": "skipped" } });

  for (const into of ["main", "edited"]) {
    expect((await repo.crew(["merge", "--into", into])).doc.status).toBe("merged");
    expect(repo.tree(into)).toEqual(["kept"]);
  }
  repo.git("rm", "-q", "kept");
  repo.commit({}, "Revert");
  expect(await repo.crew(["merge"])).toMatchObject({ code: 2, stderr: expect.stringContaining("undone there") });
  expect((await repo.crew(["reject", "--reason", "too big"])).doc.notices).toEqual(["It was rejected: too big"]);
});

test.each(["merge", "squash", "rebase"])(
  "every revision reaches a squash that was edited by hand: %s",
  async (strategy) => {
    const text = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
    const script = {
      a: { write: { dropped: "1", undone: "2", text: text("one", 6) } },
      "revise-1": { delete: "undone", write: { text: text("two", 6) } },
      "revise-2": { write: { text: text(1, 6), more: "3" } },
    };
    const repo = flow({ steps: [writer("a")] }, { script, files: { text: text(1, 6) } });
    const { doc } = await repo.run();
    const squash = (branch, files) => {
      repo.git("switch", "-qc", branch, doc.base);
      repo.git("merge", "-q", "--squash", doc.branch);
      repo.git("rm", "-qf", "dropped");
      repo.commit(files);
    };
    squash("first", { text: text("one", "mine") });
    squash("clashing", { undone: "mine" });
    await repo.crew(["revise", "Drop it"]);
    squash("second", { text: text("two", "mine") });
    await repo.crew(["revise", "Take the rest back"]);

    for (const into of ["first", "second"]) {
      const { doc: merged } = await repo.crew(["merge", "--into", into, "--strategy", strategy]);
      // Replayed one by one, the first commit meets the text of the second.
      if (strategy === "rebase" && into === "second") expect(merged.status).toBe("conflict");
      else
        expect([repo.tree(into), `${repo.show(into, "text")}\n`]).toEqual([
          ["dropped", "more", "text"],
          text(1, "mine"),
        ]);
    }
    const clash = await repo.crew(["merge", "--into", "clashing", "--strategy", strategy]);
    expect([clash.code, clash.doc.conflicts]).toEqual([1, expect.arrayContaining(["undone"])]);
  },
);

test("--reuse runs again what an edited program or prompt file may change, and what git has pruned", async () => {
  const agent = (word) => `#!/bin/sh\necho ${word}\n`;
  const team = { agents: { own: { provider: "command", command: ["./agent"] } }, roles: { r: { agent: "own" } } };
  const steps = [
    { id: "asked", role: "r", promptFile: "prompt.md" },
    { id: "unchanged", role: "r", prompt: "Look" },
    { id: "reads", run: "cat prompt.md" },
    { id: "plain", run: "echo plain" },
    writes("pruned"),
  ];
  const repo = flow({ team, steps }, { files: { agent: agent("old"), "prompt.md": "old" } });
  const { doc } = await repo.run();
  expect((await repo.crew(["export", "--output", "../run.crew"])).code).toBe(0);
  repo.commit({ "prompt.md": "new" });
  repo.write({ agent: agent("new") });
  const prune = `git for-each-ref --format='delete %(refname)' refs/crew refs/heads/crew | git update-ref --stdin
    git reflog expire --expire=now --all; git gc -q --prune=now`;
  execFileSync("sh", ["-c", prune], { cwd: repo.dir, env: repo.env });
  expect(await repo.crew(["merge"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no longer in this") });

  const again = await repo.run(["--reuse", doc.run]);
  expect([again.code, again.steps.unchanged.output, again.steps.reads.output]).toEqual([0, "new", "new"]);
  expect(again.doc.steps.filter(({ reused }) => reused).map(({ id }) => id)).toEqual(["plain"]);
  await repo.crew(["import", "../run.crew"]);
  expect(repo.show(doc.branch, "pruned")).toBe("pruned");
});

test("a killed attempt's edits can be read, and a message that no attempt read is named", async () => {
  const r = rig();
  const team = { agents: { own: r.agent }, roles: { writer: { agent: "own", access: "write" } } };
  const repo = flow({ team, steps: [writer("a")] });
  const first = repo.start(["run", "flow.yaml"]);
  repo.write({ half: "done\n" }, (await r.started("a")).cwd);
  await first.kill();
  expect((await repo.crew(["diff", "a"])).doc).toMatchObject({ landed: false, files: [{ path: "half" }] });

  const second = repo.crew(["resume"]);
  const attempt = await r.started("a");
  expect((await repo.crew(["send", "a", "Use tabs"])).stderr).toContain("The one under way will not");
  attempt.sh("echo a > a; echo ok; exit 0");
  expect((await second).doc.notices).toEqual([expect.stringContaining("a finished without reading your message")]);
});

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

test("a table lines up wide letters, and one long cell does not stretch the rest", () => {
  const rows = ["日本", "abc", "x".repeat(9)].map((id) => [id, "done"]);
  expect(table(rows, 8)).toEqual(["日本  done", "abc   done", "xxxxxxxxx  done"]);
});

test("a rejected run's work outlives clean, and a dash for --output makes no file", async () => {
  const repo = flow({ steps: [writes("a")] });
  const { doc } = await repo.run();
  await repo.crew(["reject"]);
  await repo.crew(["clean"]);
  expect(repo.git("rev-parse", doc.branch)).toBe(doc.head);

  expect((await repo.crew(["report", "--output", "-"])).doc.run).toBe(doc.run);
  expect((await repo.crew(["export", "--output", "-"])).code).toBe(2);
  expect(existsSync(join(repo.dir, "-"))).toBe(false);
});
