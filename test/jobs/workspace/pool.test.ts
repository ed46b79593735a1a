import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { openPool } from "../../../src/jobs/workspace/pool.ts";
import { pruneSlots } from "../../../src/jobs/workspace/prune.ts";
import { attach, LIST, rig } from "./rig.ts";

const FILES = { "a.txt": "one\n", "src/b.txt": "two\n" };

async function startOwner(user) {
  const outfile = join(user.top, "owner.cjs");
  buildSync({
    entryPoints: [join(import.meta.dirname, "owner.ts")],
    outfile,
    bundle: true,
    platform: "node",
    format: "cjs",
  });
  const child = spawn(process.execPath, [outfile], {
    cwd: user.dir,
    env: user.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const dir = String((await once(child.stdout, "data"))[0]).trim();
  return { dir, kill: () => child.kill("SIGKILL") && once(child, "exit") };
}

async function prune({ pool }, options = {}) {
  const slots = await pool.list();
  return pruneSlots(
    slots.map(({ path }) => path),
    options,
  );
}

test.each(["rescue", "lease"])("%s keeps the edits of an owner that was killed", async (next) => {
  const user = await rig(FILES);
  const owner = await startOwner(user);
  await user.pool.rescue();
  expect(await prune(user, { all: true })).toEqual([]);
  expect(user.git("for-each-ref", "refs/crew")).toBe("");
  await owner.kill();
  writeFileSync(join(owner.dir, "../../index.lock"), "");
  expect(await user.pool.list()).toMatchObject([{ status: "interrupted" }]);

  if (next === "lease")
    expect(await user.step("cat a.txt", { setup: "true" })).toMatchObject({ dir: owner.dir, out: "one", changes: [] });
  else await user.pool.rescue();
  expect(user.git("diff", "--name-only", "HEAD", "refs/crew/run/step/1")).toBe("a.txt\nnew.txt");
  expect(user.git("rev-parse", "refs/crew/run/step/1^")).toBe(user.git("rev-parse", "HEAD"));
});

test("leases at once get workspaces of their own, and the one already at the revision is preferred", async () => {
  const user = await rig(FILES);
  const revisions = [await user.head(), await user.head(user.commit({ "a.txt": "later" }))];
  const other = await attach(user, user.dir);
  const leases = await Promise.all([0, 1, 1].map((at, n) => (n < 2 ? user : other).lease({ revision: revisions[at] })));
  expect(new Set(leases.map(({ dir }) => dir)).size).toBe(3);
  for (const lease of leases) lease.release();
  expect((await user.step("true", { revision: revisions[0] })).dir).toBe(leases[0].dir);
});

test.each([
  ["its index is garbage", "echo junk > ../../index"],
  ["its state is torn", "echo '{' > ../../state.json"],
  ["it is a link to the user's checkout", 'd=$PWD; cd ..; rm -rf "$d"; ln -s "$HOME/../repo" "$d"'],
  ["the whole home is gone", 'rm -rf "$CREW_HOME"'],
])("a workspace is rebuilt when %s", async (_, wreck) => {
  const { step, sh, write, read } = await rig(FILES);
  write({ "mine.txt": "mine" });
  const first = await step(LIST);
  sh(wreck, first.dir);
  expect(await step(LIST)).toMatchObject({ out: first.out, changes: [] });
  expect(read("mine.txt")).toBe("mine");
});

test("old slots are pruned, in other repositories' pools too", async () => {
  const user = await rig(FILES);
  const leases = [await user.lease(), await user.lease(), await user.lease()];
  for (const lease of leases) lease.release();
  const age = ({ dir }) => {
    const file = join(dir, "../../state.json");
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), usedAt: 1 }));
  };
  const present = () => leases.map(({ dir }) => existsSync(dir));
  age(leases[0]);
  await prune(user);
  expect(present()).toEqual([false, true, true]);

  age(leases[1]);
  await user.pool.close();
  utimesSync(join(user.env.CREW_HOME, "checkouts/tidied"), 1, 1);
  await openPool({ ...user.repo, gitDir: "/another/.git" }, user.env.CREW_HOME).close();
  expect(present()).toEqual([false, false, true]);
});

test("a home inside the repository is refused", async () => {
  const user = await rig(FILES);
  const inner = await attach({ ...user, env: { ...user.env, CREW_HOME: join(user.dir, ".home") } }, user.dir);
  await expect(inner.lease()).rejects.toThrow(/inside the repository/);
  expect(existsSync(join(user.dir, ".home"))).toBe(false);
});

test("origin is the user's, without its token, and cannot be pushed to", async () => {
  const user = await rig(FILES);
  user.sh("git init -q --bare ../remote; git remote add origin ../remote");
  const { out } = await user.step("git remote get-url origin; git push -q origin HEAD:refs/heads/x || echo refused");
  expect(out).toBe(`${user.top}/remote\nrefused`);
  user.git("remote", "set-url", "origin", "https://me:token@example.invalid/x.git");
  const later = await attach(user, user.dir);
  expect((await later.step("git remote get-url origin")).out).toBe("https://example.invalid/x.git");
});
