// Files, streams and JSON from outside: one that is missing, endless or too deep is refused, and says why.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { flow, reader } from "../support/flow.ts";
import { CREW, project } from "../support/project.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const TOO_DEEP = "past the limit of 200 levels";

/** Through a real pipe, which Node does not give its children. */
function pipeInto({ dir, env }, source, args) {
  const script = `${source} | "$@" ${args} 2>&1`;
  const { status, stdout } = spawnSync("sh", ["-c", script, "sh", process.execPath, CREW], { cwd: dir, env });
  return [status, `${stdout}`];
}

test.each([
  ["team", { team: "teams/default.yaml", steps: [{ id: "a", role: "explorer", prompt: "x" }] }],
  ["uses", { steps: [{ id: "a", uses: "workflows/review.yaml" }] }],
  ["promptFile", { team: "default", steps: [{ id: "a", role: "explorer", promptFile: "workflows/review.yaml" }] }],
  [
    "skills",
    { team: { roles: { r: { skills: "teams/default.yaml" } } }, steps: [{ id: "a", role: "r", prompt: "x" }] },
  ],
])("no bundled file stands in for a missing %s", async (_, workflow) => {
  const { code, stderr } = await project({ "flow.yaml": workflow }).crew(["run", "flow.yaml"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("[missing-file]")]);
});

test.each([
  "run flow.yaml --input-file a=-",
  "run flow.yaml --input-file a=/dev/zero",
  "run flow.yaml --inputs /dev/stdin",
  "run flow.yaml --script /dev/stdin",
  "lint /dev/stdin",
])("an endless stream is given up on: crew %s", (args) => {
  const repo = flow({ inputs: { a: { default: "" } }, steps: [{ id: "a", run: "echo ${{ inputs.a }}" }] });
  expect(pipeInto(repo, "yes", args)).toEqual([2, expect.stringContaining("limit of 16 MB")]);
});

test("JSON past the limit fails its step wherever it comes from, and the run stays usable", async () => {
  const wrap = "${{ previous.output }}";
  const repo = flow(
    {
      inputs: { deep: { type: "string" } },
      steps: [
        { id: "fits", run: "cat fits.json", output: { type: "array" } },
        { id: "printed", run: "cat deep.json", output: { type: "array" } },
        { id: "parsed", forEach: "${{ fromJSON(inputs.deep) }}", run: "true" },
        {
          id: "grown",
          steps: [{ id: "a", when: false, run: "true" }],
          outputs: { a: [[[[[[[[[wrap]]]]]]]]] },
          loop: { until: false, max: 999 },
        },
        reader("replied", { retry: { attempts: 1 } }),
      ],
    },
    {
      files: { "fits.json": nested(200), "deep.json": nested(10_000) },
      script: { replied: { text: `{"results":[{"status":"done","output":${nested(10_000)}}]}` } },
    },
  );
  const { code, steps } = await repo.run(["--input-file", "deep=deep.json"]);
  expect([code, steps.fits.status]).toEqual([1, "done"]);
  for (const id of ["printed", "parsed", "grown", "replied"]) expect(steps[id].error, id).toContain(TOO_DEEP);
  expect((await repo.crew(["retry"])).code).toBe(1);
});

test("steps and plans are read from stdin, up to the limit", async () => {
  const repo = flow({ steps: [{ id: "a", run: "true" }] });
  await repo.run();
  for (const args of ["add -", "approve-plan --edit -"])
    expect(pipeInto(repo, "yes", args)).toEqual([2, expect.stringContaining("limit of 16 MB")]);
  expect(pipeInto(repo, "echo '[{ id: b, run: echo }]'", "add -")).toEqual([0, expect.stringContaining(": b")]);
});

test.each(["lint", "plan"])("crew %s refuses two formats", async (command) => {
  const repo = project({ "flow.yaml": { steps: [{ id: "a", run: "true" }] } });
  const { code, stderr } = await repo.crew([command, "flow.yaml", "--json", "--format", "text"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("two formats")]);
});

test("an input that is too deep is refused before the run starts", async () => {
  const repo = flow({ inputs: { a: { type: "list" } }, steps: [{ id: "a", forEach: "${{ inputs.a }}", run: "true" }] });
  const { code, stderr } = await repo.run(["-i", `a=${nested(10_000)}`]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(TOO_DEEP)]);
});
