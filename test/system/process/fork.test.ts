import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { joinScript } from "../../../src/model/script.ts";
import { forkFor } from "../../../src/system/process/fork.ts";
import { runProcess } from "../../../src/system/process/run.ts";
import { launchOfScript } from "../../../src/system/process/script.ts";
import { seeded } from "../../support/fuzz.ts";
import { alive, env as base, STARTERS, scratchFolders } from "./support.ts";

const cwd = scratchFolders()();
const env = { ...base, HOME: cwd, WORDS: "a  b", LANG: "C.UTF-8" };
const program = (name, text) => writeFileSync(join(cwd, name), text, { mode: 0o755 });
mkdirSync(join(cwd, "sub"));
symlinkSync("sub", join(cwd, "link"));
writeFileSync(join(cwd, "plain"), "");
program("dies", '#!/bin/sh\nkill -"$1" $$\n');
program("kills-group", '#!/bin/sh\nkill -"$1" 0\n');
program("lost", "#!/no/such/shell\n");
program("parent", '#!/bin/sh\ntr "\\0" " " </proc/$PPID/cmdline\n');
program("leaves", "#!/bin/sh\nsleep 300 & echo $!\nenv -i setsid sleep 300 & echo $!\n");
program(
  "bare",
  'read -r pid _ </proc/self/stat; echo $((pid == $$)) "$0 $- $SHLVL $BASH_SUBSHELL"; false | :; echo $?; trap',
);

const isForked = (script, given = env) => forkFor({ ...launchOfScript(script, given), cwd }) !== undefined;

async function run(script, options = {}) {
  const output = { stdout: "", stderr: "" };
  const result = await runProcess({
    command: { script },
    short: true,
    cwd,
    env,
    onStdout: (chunk) => (output.stdout += chunk.toString("latin1")),
    onStderr: (chunk) => (output.stderr += chunk.toString("latin1")),
    ...options,
  });
  return { ...result, ...output };
}

/** With any input, also an empty one, a script gets a bash of its own. */
async function expectAlike(script, options) {
  const observe = async (stdin) => {
    writeFileSync(join(cwd, "file"), "");
    const result = await run(script, { ...options, stdin });
    const stdout = result.stdout.replace(/^CREW_PROCESS_MARKS=.+/m, "marks").split("\n");
    return {
      ...result,
      stdout: script.endsWith("env") ? stdout.sort() : stdout,
      // An old bash stays for the last program, and names its pid.
      stderr: result.stderr.replace(/ +\d+ Killed/, ""),
      file: readFileSync(join(cwd, "file")),
    };
  };
  // The first command with these settings may get one too.
  await run("true", options);
  expect(await observe(undefined), script).toEqual(await observe(""));
}

describe.runIf(STARTERS.includes("launcher"))("a plain script", () => {
  const version = spawnSync("bash", ["-c", "echo $BASH_VERSION"], { env });

  test.runIf(`${version.stdout}`.startsWith("5.2."))(
    "starts no bash, and its last program takes the subshell's place",
    async () => {
      await run("true");
      for (const script of ["./parent", "cd . && ./parent", joinScript({ values: ["x"], source: "true; ./parent\n" })])
        expect((await run(script)).stdout).toContain("while read");
    },
  );

  test("behaves as in a bash of its own", async () => {
    const scripts = [
      ..."TERM KILL INT QUIT PIPE SEGV".split(" ").map((signal) => `./dies ${signal}`),
      ..."TERM INT QUIT HUP USR1".split(" ").map((signal) => `./kills-group ${signal}`),
      ..."env|cd link && env|./bare|./lost|./plain|./sub|missing|cd -|exit x|exit 300|pwd|test -v _crew_line".split(
        "|",
      ),
      "grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status",
      "readlink /proc/self/fd/0",
      "ls /proc/self/fd",
      "./dies KILL  \n",
      "echo ~ ~+ ~- $PWD s* > file",
      "echo full > /dev/full",
    ];
    for (const script of scripts) {
      expect(isForked(script), script).toBe(true);
      await expectAlike(script);
    }
    await expectAlike("true", { cwd: join(cwd, "missing") });
    await expectAlike("env", { cwd: join(cwd, "link") });
  });

  test("does so in any environment", async () => {
    const settings = [
      { OLDPWD: "/", PWD: "/elsewhere", _: "/bin/x", SHLVL: "3", PS1: "$ ", SHELL: "/bin/zsh", CDPATH: "/" },
      { OLDPWD: "/missing", LC_ALL: "xx_YY.UTF-8" },
      { LANG: "C", PATH: ":/usr/bin:/bin", ODD: "'\"\\\n\t$x é \x01\x7f", EMPTY: "" },
      { TMOUT: "1", POSIXLY_CORRECT: "1", OPTERR: "0", "a.b": "1", _crew_line: "x", IFS: "a" },
    ];
    for (const more of settings)
      for (const script of ["env", "cd sub && env", "printf '%q' \"$ODD\"", "missing"])
        await expectAlike(script, { env: { ...env, ...more } });
    await expectAlike("/usr/bin/env", { env: {} });
  });

  test("sees its own variables, whatever the commands before it had", async () => {
    const seen = [];
    const all = [{ A: "1", B: "2" }, { A: "1", B: "" }, { B: "3", constructor: "4" }, { B: undefined }, { A: "1" }];
    for (const more of all) {
      const { stdout } = await run("env", { env: { ...env, ...more } });
      seen.push(stdout.match(/^(A|B|constructor)=.*/gm)?.sort());
    }
    expect(seen).toEqual([["A=1", "B=2"], ["A=1", "B="], ["B=3", "constructor=4"], undefined, ["A=1"]]);
  });

  test("does so however it is put together", async () => {
    const builtin = fc.constantFrom(
      ...["true", "false", ":", "exit", "exit 3", "cd sub", "cd missing", "[ a = b", "test -d sub", "printf %d x"],
      ...['echo "$WORDS" $WORDS', 'printf %s "${_crew1}" >> file', "echo a >&2", "echo a > missing/x", ": < missing"],
    );
    const last = fc.oneof(builtin, fc.constantFrom("printenv SHLVL _", "~/dies KILL", `${cwd}/dies KILL`, "missing"));
    const lead = fc.array(fc.tuple(builtin, fc.constantFrom("; ", " && ", " || ")), { maxLength: 3 });
    const values = fc.array(fc.string({ unit: fc.constantFrom(..."a '\"\\\n$é\x01") }), { maxLength: 1 });
    const property = fc.asyncProperty(values, lead, last, fc.constantFrom("", "\n"), async (values, ...parts) => {
      const script = joinScript({ values, source: parts.flat(2).join("") });
      fc.pre(isForked(script));
      await expectAlike(script);
      rmSync(join(cwd, "sub/file"), { force: true });
    });
    await fc.assert(property, seeded(1, 150));
  });

  test("leaves nothing running, and nothing for the next one to see", async () => {
    const { stdout } = await run("./leaves");
    expect(stdout).toMatch(/^\d+\n\d+\n$/);
    expect(alive(stdout.trim().split("\n").map(Number))).toEqual([]);
    expect(await run("sleep 300", { onStart: ({ stop }) => stop() })).toMatchObject({ end: "stopped" });
    await run("cd sub", { env: { ...env, TOKEN: "secret" } });
    await expectAlike("env");
  });
});

test.each([
  ...["echo $$", 'echo "$0"', "echo $PPID", "echo $RANDOM", "echo $SHLVL", "echo $_", "echo ${!WORDS}", "echo $UNSET"],
  ...["echo $(a)", 'echo "`a`"', "test -v 'a[$$]'", "printf '%(%s)T' -2", "kill 0", "trap a EXIT", "exec a", ". a"],
  ...[
    "eval a",
    "a 2>&1",
    "true;",
    "echo {a,b}",
    "set",
    "a; b",
    "a && true",
    "a | b",
    "a &",
    "a > b",
    "true; true && a",
    "A=1 a",
    "'set'",
    "$WORDS",
  ],
  ...["true\ntrue", "true # note", "true)", "true &&", "echo 'a", 'echo "a\\"', "echo a\\", "echo <<A", "time", ""],
])("a script gets a bash of its own where it could tell: %j", (script) => {
  expect(isForked(script)).toBe(false);
});
