// `crew merge`, killed by a stand-in for git at a chosen call.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { flow } from "../support/flow.ts";

const EDIT = "echo run > one; mkdir new; echo run > new/file; echo run > zed; rm gone";
const GIT = `#!/bin/sh
n=$(($(cat "$OUT/calls") + 1)); echo $n > "$OUT/calls"
die() { touch "$OUT/killed"; kill -9 "$(cat "$OUT/pid")"; exit 1; }
case "call$n $* " in $AT) ;; *) PATH=$REAL exec git "$@" ;; esac
[ "$WHEN" = before ] || PATH=$REAL git "$@"
[ "$WHEN" != during ] || { : > new/file; rm zed; }
die
`;

/** A finished run, in a checkout that has other work staged, unstaged and untracked. */
export async function withOwnWork() {
  const files = { one: "1\n", two: "2\n", zed: "3\n", gone: "x\n" };
  const repo = flow({ steps: [{ id: "edit", run: EDIT, writes: "**" }] }, { files });
  const { doc } = await repo.run();
  repo.write({ two: "staged\n", "../shim/git": GIT });
  repo.git("add", "two");
  repo.write({ two: "unstaged\n", notes: "mine" });
  return { repo, ...doc };
}

/** `at` is a shell pattern for "call<number> <arguments> ". Gives whether the merge got that far. */
export async function killMerge(repo, at, when, flags = []) {
  rmSync(join(repo.home, "killed"), { force: true });
  repo.write({ "../home/calls": "0" });
  const env = { PATH: `${repo.top}/shim:${repo.env.PATH}`, REAL: repo.env.PATH, AT: at, WHEN: when };
  const { child, done } = repo.start(["merge", ...flags], { env });
  repo.write({ "../home/pid": `${child.pid}` });
  await done;
  return existsSync(join(repo.home, "killed"));
}

export async function expectMerges(repo, flags = [], status = "MM two\n?? notes") {
  const { code, stderr } = await repo.crew(["merge", ...flags]);
  expect(code, stderr).toBe(0);
  expect(repo.git("status", "-s")).toBe(status);
  expect([repo.git("show", ":two"), repo.read("two"), repo.read("new/file")]).toEqual([
    "staged",
    "unstaged\n",
    "run\n",
  ]);
  expect([repo.git("rev-list", "--count", "main"), existsSync(join(repo.dir, ".git/index.lock"))]).toEqual([
    "2",
    false,
  ]);
}
