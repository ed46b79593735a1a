import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { capture } from "../../../src/system/process/capture.ts";
import { requestFor } from "../../../src/system/process/request.ts";
import { describeEnd, runProcess } from "../../../src/system/process/run.ts";
import { which } from "../../../src/system/process/which.ts";
import { seeded } from "../../support/fuzz.ts";
import { alive, env, STARTERS, scratchFolders } from "./support.ts";

const folder = scratchFolders();
const cwd = folder();

const awkward = { ...env, "a.b-c": "1 2", OPTIND: "x", UID: "7", IFS: "x", EMPTY: "", OLDPWD: "/old" };
/** Without those that bash adds, where it is the launcher. */
const variables = (text) =>
  Object.fromEntries(
    Array.from(text.matchAll(/^(.*?)=(.*)$/gm), (row) => row.slice(1)).filter(
      ([name]) => !["SHLVL", "_"].includes(name),
    ),
  );

describe.each(STARTERS)("started by %s", (starter) => {
  async function run(command, options = {}) {
    const output = { stdout: "", stderr: "" };
    const result = await runProcess({
      command: typeof command === "string" ? { script: command } : command,
      short: starter === "launcher",
      cwd,
      env,
      onStdout: (chunk) => (output.stdout += chunk),
      onStderr: (chunk) => (output.stderr += chunk),
      ...options,
    });
    return { ...result, ...output };
  }

  test("reports output, exit codes and signals", async () => {
    expect(await run("printf a; echo b >/dev/stderr; echo c >/dev/stdout; exit 137")).toEqual({
      end: "exit",
      code: 137,
      stdout: "ac\n",
      stderr: "b\n",
    });
    for (const stdin of [undefined, "x", "x".repeat(10_000)]) {
      expect(await run("kill -9 $$", { stdin })).toEqual({ end: "signal", signal: "SIGKILL", stdout: "", stderr: "" });
    }
    expect(await run("no-such-program")).toMatchObject({ end: "exit", code: 127 });
  });

  test("says why a command cannot start", async () => {
    writeFileSync(join(cwd, "plain"), "");
    const why = async (...args) => describeEnd(await run(...args));
    expect(await why(["no-such-program"])).toBe("could not start: no-such-program was not found");
    expect(await why(["./plain"])).toBe("could not start: ./plain is not executable");
    writeFileSync(join(cwd, "dos"), "#!/bin/sh\r\n", { mode: 0o755 });
    expect(await why(["./dos"])).toBe('could not start: ./dos needs "/bin/sh\\r", which was not found');
    expect(await why("true", { cwd: join(cwd, "plain") })).toBe(`could not start: cannot enter ${cwd}/plain`);
    expect(await why([])).toBe("could not start: the command is empty");
    expect(await why("true", { cwd: join(cwd, "gone") })).toBe(`could not start: cannot enter ${cwd}/gone`);
    expect(await why("true", { env: { A: "\0" } })).toBe("could not start: the variable A holds a NUL byte");
    expect(await why("true", { env: { A: "x".repeat(3e6) } })).toContain("E2BIG");
    expect(await why(["sh", "-c", "exit 127"])).toBe("exited with code 127");
  });

  test("arguments, variables and input arrive unchanged", async () => {
    const unit = fc.oneof(fc.constantFrom(..."'\"\\$`\n%\u0001\u007f\u0081\u0088 "), fc.string({ unit: "binary" }));
    const text = fc.string({ unit }).map((value) => value.replaceAll("\0", ""));
    await fc.assert(
      fc.asyncProperty(text, text, fc.uint8Array(), async (argument, A, stdin) => {
        const command = ["sh", "-c", 'printf %s "$1"; cat', "sh", argument];
        const echoed = await capture(command, { cwd, env, stdin });
        expect(echoed.stdout).toEqual(Buffer.concat([Buffer.from(argument), stdin]));
        const hex = await run(["sh", "-c", '{ printf %s "$1"; cat; } | od -An -v -tx1', "sh", argument], { stdin });
        expect(hex.stdout.replace(/\s/g, "")).toBe(echoed.stdout.toString("hex"));
        expect((await run(["printenv", "A"], { env: { ...env, A } })).stdout).toBe(`${A}\n`);
      }),
      seeded(1, 100),
    );
  });

  test("the environment is the given one and a mark, and PWD is right", async () => {
    const place = join(folder(), "-it's = here");
    mkdirSync(place);
    writeFileSync(join(place, "a=b"), "#!/bin/sh\npwd", { mode: 0o755 });
    const marks = { CREW_PROCESS_MARKS: expect.any(String) };
    const given = { ...awkward, PWD: "/stale" };
    expect(variables((await run(["env"], { cwd: place, env: given })).stdout)).toEqual({
      ...given,
      ...marks,
      PWD: place,
    });
    expect(variables((await run(["env"])).stdout)).toEqual({ ...env, ...marks });
    expect((await run(["./a=b"], { cwd: place, env: { ...env, "a.b": "" } })).stdout).toBe(`${place}\n`);
  });

  test("a long input arrives whole, and need not be read", async () => {
    const stdin = randomBytes(10e6);
    expect((await capture(["cat"], { cwd, env, stdin })).stdout.equals(stdin)).toBe(true);
    expect(await run("true", { stdin })).toMatchObject({ code: 0, stderr: "" });
    expect(await run("exec 4<&0; sleep 300 <&4 & exit 3", { stdin })).toMatchObject({ code: 3 });
    expect(await run("cat")).toMatchObject({ code: 0, stdout: "" });
  });

  test("commands that share launchers never get each other's output", async () => {
    const lane = async (name) => {
      for (let round = 0; round < 15; round++) {
        const size = round * 9000;
        const { stdout, stderr } = await run(`head -c ${size} /dev/zero; printf ${name}; printf ${round} >&2`);
        expect([stdout.length, stdout.at(-1), stderr]).toEqual([size + 1, name, String(round)]);
      }
    };
    await Promise.all([..."abcd"].map(lane));
  });

  test.each([
    "trap 'kill 0' EXIT; exit 1",
    "kill -9 0",
    "echo =0; echo =0 >&2; for fd in 3 4 5 6 7 8 9; do (echo =0 >&$fd); done; exit 1",
    "yes & yes >&2 & exit 1",
    "'unfinished",
    "cd /; umask 777; export A=1; exec <&- >&- 2>&-; exit 1",
  ])("the next command is not affected by: %s", async (script) => {
    const before = await run("pwd; umask; echo $A");
    expect((await run(script)).code).not.toBe(0);
    expect(await run("pwd; umask; echo $A")).toEqual(before);
  });

  test("a background child that holds the output is ended, not waited for", async () => {
    const { stdout, code } = await run("sleep 300 & echo $!");
    expect([code, alive([Number(stdout)])]).toEqual([0, []]);
  });

  test("a stop asks politely first and keeps the last words; a timeout stops", async () => {
    let stop: () => void;
    const words = [];
    const onStdout = (chunk) => words.push(String(chunk)) && stop();
    const script = "trap 'echo bye; exit' TERM; sleep 300 & echo hi; wait";
    const result = await run(script, { onStdout, onStart: (control) => (stop = control.stop) });
    expect([result.end, words.join("")]).toEqual(["stopped", "hi\nbye\n"]);
    expect((await run("sleep 300", { timeout: 20 })).end).toBe("timeout");
    expect((await run("sleep 0.05", { timeout: 2 ** 40 })).end).toBe("exit");
  });

  test("output or touch() keeps a command from being idle", async () => {
    const chatter = "while :; do echo; sleep 0.02; done";
    let touch: () => void;
    const touching = { activity: "manual", onStart: (control) => (touch = control.touch), onStdout: () => touch() };
    const results = await Promise.all([
      run("sleep 300", { idleTimeout: 20 }),
      run(chatter, { idleTimeout: 100, activity: "manual" }),
      run(chatter, { idleTimeout: 1500, timeout: 1600 }),
      run(chatter, { idleTimeout: 1500, timeout: 1600, ...touching }),
    ]);
    expect(results.map((result) => result.end)).toEqual(["idle", "idle", "timeout", "timeout"]);
  });

  test("an abort ends a command, or keeps it from starting", async () => {
    const controller = new AbortController();
    const { signal } = controller;
    expect((await run("echo; sleep 300", { signal, onStdout: () => controller.abort() })).end).toBe("aborted");
    expect((await run("touch started", { signal })).end).toBe("aborted");
    expect(existsSync(join(cwd, "started"))).toBe(false);
    await expect(capture(["true"], { cwd, env, signal })).rejects.toBe(signal.reason);
  });

  test("a callback that throws ends the command before the error is passed on", async () => {
    const onStdout = (chunk) => {
      throw new Error(String(chunk));
    };
    const error = await run("echo $$; sleep 300", { onStdout }).catch((thrown) => thrown);
    expect(Number(error.message)).toBeGreaterThan(1);
    expect(alive([Number(error.message)])).toEqual([]);
  });

  test("the streams can be opened by name, also after the input has been written", async () => {
    const script = "sleep 0.05; cat /dev/stdin | tee /dev/stderr >/dev/stdout";
    expect(await run(script, { stdin: "x" })).toEqual({ end: "exit", code: 0, stdout: "x", stderr: "x" });
  });

  test("stdin stays open for as long as its stream does", async () => {
    const stdin = new PassThrough();
    const heard = [];
    const onStdout = (chunk) => (heard.push(String(chunk)) < 3 ? stdin.write(chunk) : stdin.end());
    const script = "echo 1; while read -r n; do echo $((n + 1)); done; exit 7";
    expect(await run(script, { stdin, onStdout })).toMatchObject({ code: 7 });
    expect(heard).toEqual(["1\n", "2\n", "3\n"]);
    expect(await run("exit 0", { stdin: new PassThrough() })).toMatchObject({ code: 0 });
  });

  test.runIf(which("setsid", env))("a command does not lead its session, so setsid waits for it", async () => {
    expect(await run(["setsid", "false"])).toMatchObject({ code: 1 });
  });

  test.runIf(process.platform === "linux")("no descriptor is left open, however a command ends", async () => {
    const round = async () => {
      const controller = new AbortController();
      const aborted = run("true", { signal: controller.signal });
      controller.abort();
      await aborted;
      await run("true", { cwd: join(cwd, "gone"), stdin: "x" });
      await run("sleep 300", { timeout: 1 });
      await run("cat", { stdin: "x" });
    };
    const open = () => readdirSync("/proc/self/fd").length;
    await round();
    const before = open();
    for (let rounds = 0; rounds < 5; rounds++) await round();
    await vi.waitFor(() => expect(open()).toBeLessThanOrEqual(before));
  });
});

test("a request means the same to bash, the launcher where there is no dash", () => {
  const pipes = `${folder()}/`;
  const input = requestFor({ argv: ["env"], cwd, env: awkward, stdin: "x" }, "mark", pipes);
  const shell = which("bash", env) ?? "/bin/sh";
  expect(spawnSync(shell, ["-s"], { argv0: "sh", input, env: {}, encoding: "utf8" }).stderr).toBe("\0=0\n");
  expect(variables(readFileSync(`${pipes}out`, "utf8"))).toMatchObject(awkward);
});

test("what bash quotes of a killed command cannot pass for its report", () => {
  const input = requestFor({ argv: ["sh", "-c", "kill -9 $$\n=0\nno-folder\n"], cwd, env }, "mark", `${folder()}/`);
  const { stderr } = spawnSync(which("bash", env) ?? "/bin/sh", ["-s"], {
    argv0: "sh",
    input,
    env: {},
    encoding: "utf8",
  });
  expect(stderr.split("\0").slice(1)).toEqual(["=137\n"]);
});

test("which finds programs, not folders or plain files", () => {
  const [first, second] = [folder(), folder()];
  mkdirSync(join(first, "tool"));
  writeFileSync(join(first, "text"), "");
  writeFileSync(join(second, "tool"), "", { mode: 0o755 });
  const PATH = `${first}:${second}`;
  expect([which("tool", { PATH }), which("text", { PATH })]).toEqual([join(second, "tool"), undefined]);
});
