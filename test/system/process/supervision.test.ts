import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { alive, owners, processes, STARTERS, scratchFolders, TABLES } from "./support.ts";

const folder = scratchFolders();
const home = folder();
const startOwner = owners(home);
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

// Prints the pids of children that are each hard to find in another way, and that all ignore SIGTERM.
writeFileSync(
  join(home, "brood.cjs"),
  `const { spawn } = require("node:child_process");
  const stubborn = (options) => new Promise((resolve) => {
    const child = spawn("/bin/sh", ["-c", "trap '' TERM; echo; exec sleep 300"], options);
    child.stdout.once("data", () => resolve(child.pid));
  });
  const stays = process.argv[2] === "stay";
  const kinds = [{}, { detached: true }, { env: {} }, ...(stays ? [{ detached: true, env: {} }] : [])];
  Promise.all(kinds.map(stubborn)).then((pids) => process.stdout.write(pids.join(" "), () => stays || process.exit()));`,
);
const LEAVE = '"$NODE" brood.cjs';
const STAY = '"$NODE" brood.cjs stay';

const WAYS = TABLES.flatMap((table) => (table === "ps" ? ["execa"] : STARTERS).map((starter) => [starter, table]));

describe.concurrent.each(WAYS)("started by %s, with the %s process table", (STARTER, TABLE) => {
  async function running(script) {
    const owner = startOwner({ STARTER, TABLE });
    const identity = await owner.ask("identity");
    const pids = await owner.ask("start", script);
    expect(pids.filter((pid) => pid > 1).length).toBeGreaterThanOrEqual(3);
    return { owner, identity, pids };
  }

  test("a clean exit leaves no descendant", async () => {
    const { owner, pids } = await running(LEAVE);
    expect(await owner.next()).toEqual({ end: "exit", code: 0 });
    expect(alive(pids)).toEqual([]);
  });

  test("a stop leaves no descendant, and spares another command's", async () => {
    const { owner, pids: others } = await running(STAY);
    const pids = await owner.ask("start", STAY);
    await owner.ask("stop");
    expect(await owner.next()).toEqual({ end: "stopped" });
    expect(alive([...pids, ...others])).toEqual(others);
    await owner.ask("killEverything");
    expect(await owner.next()).toEqual({ end: "signal", signal: "SIGKILL" });
    expect(alive(others)).toEqual([]);
  });

  test("SIGKILL to the owner leaves no process and no file", async () => {
    const { owner, pids } = await running(STAY);
    await owner.kill();
    await eventually(() => expect(alive(pids)).toEqual([]));
    await eventually(() => expect(readdirSync(home).join()).not.toContain(`crew-${owner.child.pid}-`));
  });

  test("a successor ends the leftovers itself, even when the watchdog died too", async () => {
    const { owner, identity, pids } = await running(STAY);
    const watchdog = processes().find(
      (entry) => entry.parent === owner.child.pid && !entry.environment().includes("CREW_PROCESS_MARKS="),
    );
    process.kill(watchdog.pid, "SIGKILL");
    await owner.kill();
    expect(alive(pids)).toEqual(pids);
    await startOwner({ TABLE }).ask("stopLeftovers", identity);
    expect(alive(pids)).toEqual([]);
  });
});

test.concurrent.each(STARTERS)("the children of a crew within a crew end with the outer step (%s)", async (STARTER) => {
  const owner = startOwner({ STARTER });
  const inner = `echo '${JSON.stringify(["start", STAY])}' | STARTER=${STARTER} TMPDIR=. "$NODE" owner.cjs | { read -r pids; echo "$pids" | tr '[],' '   '; }`;
  const pids = await owner.ask("start", inner);
  expect(alive(pids)).toHaveLength(4);
  await owner.ask("stop");
  await owner.next();
  expect(alive(pids)).toEqual([]);
});

test.concurrent.each(
  process.platform === "linux"
    ? STARTERS.flatMap((by) => [
        ["exit", by],
        ["death", by],
      ])
    : [],
)("a daemon with no parent, session or environment to know it by ends on %s (%s)", async (ending, STARTER) => {
  const daemon = `const { pid } = require("node:child_process").spawn("/bin/sleep", ["300"], { detached: true, env: {}, stdio: "ignore" });
      process.stdout.write(String(pid), () => process.exit())`;
  const owner = startOwner({ STARTER });
  const pids = await owner.ask("start", `echo $("$NODE" -e '${daemon}'); ${ending === "death" ? "sleep 300" : ""}`);
  expect(pids[0]).toBeGreaterThan(1);
  await (ending === "death" ? owner.kill() : owner.next());
  await eventually(() => expect(alive(pids)).toEqual([]));
});

test.concurrent.each(STARTERS)(
  "a finished command neither keeps its owner alive nor leaves files (%s)",
  async (STARTER) => {
    const TMPDIR = folder();
    const owner = startOwner({ STARTER, TMPDIR });
    const [launcher] = await owner.ask("start", "echo $PPID");
    await owner.next();
    owner.child.stdin.end();
    expect(await owner.exited).toBe(0);
    expect(readdirSync(TMPDIR)).toEqual([]);
    await eventually(() => expect(alive([launcher])).toEqual([]));
  },
);

test.concurrent.each(STARTERS)("output streams in bounded memory (%s)", async (STARTER) => {
  const { seen, megabytes } = await startOwner({ STARTER }).ask("flood", 300e6);
  expect(seen).toBe(300e6);
  expect(megabytes).toBeLessThan(200);
});
