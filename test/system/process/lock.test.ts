import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isRunning, ownIdentity } from "../../../src/system/process/identity.ts";
import { acquireLock, lockOwner } from "../../../src/system/process/lock.ts";
import { env, owners, scratchFolders, TABLES } from "./support.ts";

const folder = scratchFolders();
const home = folder();
const startOwner = owners(home);

function plant(dir, { pid, start, host }) {
  mkdirSync(join(dir, "lock"), { recursive: true });
  const baton = join(dir, "lock", `${pid}@${start}@${host}`);
  writeFileSync(baton, "");
  return baton;
}

test("has one holder at a time, also within a process, and does not grow", () => {
  const dir = join(folder(), "new");
  expect([lockOwner(dir), existsSync(dir)]).toEqual([undefined, false]);
  const first = acquireLock(dir).lock;
  expect(acquireLock(dir)).toEqual({ owner: ownIdentity() });
  first.release();
  expect(lockOwner(dir)).toBeUndefined();
  const second = acquireLock(dir).lock;
  first.release();
  expect([second.previous, lockOwner(dir)]).toEqual([undefined, ownIdentity()]);
  second.release();
  expect(readdirSync(dir, { recursive: true })).toHaveLength(2);
});

test.each(TABLES)("exactly one contender takes over from a dead owner (%s)", async (TABLE) => {
  const dir = folder();
  let contenders = Array.from({ length: 4 }, () => startOwner({ TABLE }));
  await Promise.all(contenders.map((contender) => contender.ask("identity")));
  let previous: unknown;
  while (contenders.length > 1) {
    const answers = await Promise.all(contenders.map((contender) => contender.ask("acquire", dir)));
    const winner = contenders[answers.findIndex((answer) => answer.lock)];
    const owner = await winner.ask("identity");
    expect(answers).toEqual(
      contenders.map((contender) =>
        contender === winner ? { lock: { previous, baton: expect.any(String) } } : { owner },
      ),
    );
    await winner.kill();
    previous = owner;
    contenders = contenders.filter((contender) => contender !== winner);
  }
});

test("holders never overlap under contention", async () => {
  const dir = folder();
  const trace = join(dir, "trace");
  await Promise.all([1, 2, 3].map(() => startOwner().ask("contend", dir, trace, 300)));
  expect(readFileSync(trace, "utf8")).toBe("()".repeat(900));
});

test("a recycled pid is not the owner", () => {
  const dir = folder();
  const earlier = { ...ownIdentity(), start: "earlier" };
  plant(dir, earlier);
  expect(acquireLock(dir).lock.previous).toEqual(earlier);
});

test("a zombie is dead", async () => {
  const script = `echo '["identity"]' | "$0" owner.cjs & exec sleep 300`;
  const parent = spawn("sh", ["-c", script, process.execPath], { cwd: home, env });
  try {
    const identity = JSON.parse((await once(parent.stdout, "data"))[0]);
    await vi.waitFor(() => expect(isRunning(identity)).toBe(false), { timeout: 30_000 });
    expect(process.kill(identity.pid, 0)).toBe(true);
  } finally {
    parent.kill();
  }
});

test("an owner elsewhere holds the lock only while its heartbeat is fresh", () => {
  const dir = folder();
  const owner = { pid: 1, start: "x", host: "elsewhere" };
  const baton = plant(dir, owner);
  expect(acquireLock(dir)).toEqual({ owner });
  utimesSync(baton, 1000, 1000);
  for (const stray of ["free", ".DS_Store"]) writeFileSync(join(dir, "lock", stray), "");
  expect(acquireLock(dir).lock.previous).toEqual(owner);
  expect(readdirSync(join(dir, "lock"))).toHaveLength(1);
});
