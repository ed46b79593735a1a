import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { strictShell } from "../../../src/system/process/script.ts";
import { flow, writes } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

const MASKED = [
  "false\necho done",
  "false; echo done",
  "false | cat",
  "for f in absent flow.yaml; do test -f $f; done",
];
const PLACES = {
  step: (run) => [{ steps: [{ id: "a", run }] }, 1],
  gate: (run) => [{ gates: { t: run }, closeout: { gates: "t" }, steps: [writes("a")] }, 4],
  hook: (run) => [{ hooks: { beforeRun: run }, steps: [writes("a")] }, 1],
  "set-up": (setup) => [{ workspace: { setup }, steps: [writes("a")] }, 1],
};

test.each(Object.keys(PLACES))("a %s stops at its first failure, and may excuse one", async (place) => {
  const codeOf = async (command) => (await flow(PLACES[place](command)[0]).run()).code;
  const [, failed] = PLACES[place]("");
  const codes = await Promise.all([...MASKED, "false || true; if false; then :; fi; echo done"].map(codeOf));
  expect(codes).toEqual([...MASKED.map(() => failed), 0]);
});

test.each([
  ["implement", "false | cat"],
  ["fix", "false; echo done"],
  ["migrate", "false\necho done"],
  ["features", "false | cat"],
])("the test of the bundled %s fails as %j", async (name, command) => {
  const p = project({ "specs/a.md": "A", "../script.yaml": { steps: { "*": { summary: "Done." } } } });
  const inputs = { features: [], migrate: ["-i", "goal=g", "-i", "files=**"] }[name] ?? ["-i", "goal=g"];
  const run = await p.crew(["run", name, ...inputs, "-i", `test=${command}`, "--script", "../script.yaml"]);
  expect([run.code, run.stdout]).toEqual([1, expect.stringContaining("the base is red")]);
});

test("the shell takes no code from its environment or from the checkout", async () => {
  const files = { "start.sh": "exit 0\n", "bin/bash": "#!/bin/sh\nexit 0\n" };
  const p = flow({ steps: [{ id: "a", run: "false", env: { PATH: "bin:/usr/bin:/bin" } }] }, { files });
  const env = { BASH_ENV: join(p.dir, "start.sh"), "BASH_FUNC_false%%": "() { true; }", SHELLOPTS: "noexec" };
  expect((await p.run([], { env })).code).toBe(1);
});

test("without bash, a failing pipe fails or nothing runs", () => {
  const [program, ...args] = strictShell(undefined);
  const { status, stdout, stderr } = spawnSync(program, [...args, "echo ran; false | cat; echo on"], {
    encoding: "utf8",
  });
  const hasPipefail = spawnSync("/bin/sh", ["-c", "set -o pipefail"]).status === 0;
  expect([status, stdout, stderr]).toEqual(
    hasPipefail ? [1, "ran\n", ""] : [127, "", expect.stringContaining("Install bash")],
  );
});
