import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { flow, reader, writes } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

const numbers = (length) => Array.from({ length }, (_, index) => index);

test("a definition past a limit exits 2 and names it", async () => {
  const p = project(
    {
      "large.yaml": `#${"x".repeat(16 * 1024 * 1024)}\nsteps: []`,
      "many.yaml": {
        steps: [{ id: "a", forEach: numbers(300), steps: [{ id: "b", forEach: numbers(300), run: "x" }] }],
      },
      "aliases.yaml": [
        "x-0: &a0 [x]",
        ...numbers(30).map((n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`),
      ].join("\n"),
      ...Object.fromEntries(numbers(18).map((n) => [`${n}.yaml`, { steps: [{ id: "a", uses: `./${n + 1}.yaml` }] }])),
    },
    { git: false },
  );
  const limits = { large: "16 MB", many: "50,000", aliases: "alias expansion", 0: "limit of 16" };
  for (const [name, limit] of Object.entries(limits))
    expect(await p.crew(["run", `${name}.yaml`])).toMatchObject({ code: 2, stderr: expect.stringContaining(limit) });
});

test("a 10 MB prompt arrives whole, and an output too large for one agent's environment stops no other step", async () => {
  const team = {
    agents: { counts: { provider: "command", command: ["sh", "-c", "tr -cd '~' | wc -c"] } },
    roles: { reader: { agent: "counts" } },
  };
  const steps = [
    { id: "big", run: "head -c 1000000 /dev/zero | tr '\\0' x" },
    reader("stuffed", { dependsOn: "big", env: { A: "${{ steps.big.output }}", B: "${{ steps.big.output }}" } }),
    reader("long", { dependsOn: "stuffed", always: true, prompt: "${{ inputs.text }}" }),
  ];
  const repo = flow({ team, workspace: { isolation: "none" }, inputs: { text: { type: "string" } }, steps });
  repo.write({ "../text": "~".repeat(10_000_000) });
  const result = await repo.run(["--input-file", "text=../text"]);
  expect(result.steps.stuffed).toMatchObject({ attempts: 1, error: expect.stringContaining("steps.<id>.file") });
  expect(Number(result.steps.long.output)).toBe(10_000_000);
});

test("a gate's log that is larger than crew's heap reaches the disk whole", async () => {
  const gates = { loud: "head -c 50000000 /dev/zero | tr '\\0' x; false" };
  const repo = flow({ gates, workspace: { isolation: "none" }, steps: [{ id: "a", run: "true", gates: "loud" }] });
  const { steps } = await repo.run([], { env: { NODE_OPTIONS: "--max-old-space-size=40" } });
  expect(statSync(steps.a.failure.log).size).toBe(50_000_000);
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
