// A secret input is not shown, also where no run is there yet to mask it.
import { expect, test } from "vitest";
import { describeWorkflows } from "../../src/service/definitions.ts";
import { flow } from "../support/flow.ts";
import { project } from "../support/project.ts";

const TOKEN = "tok-9f8e7d6c5b4a3210";
const login = { inputs: { pin: { secret: true } }, steps: [{ id: "in", run: 'echo ${{ inputs.pin }} > "$OUT/pin"' }] };
const relay = { inputs: { word: {} }, steps: [{ id: "on", uses: login, with: { pin: "${{ inputs.word }}" } }] };

test.each([
  ["directly", {}, { uses: login, with: { pin: "${{ inputs.stage == 'production' && inputs.given || '' }}" } }],
  [
    "through another",
    { default: "none" },
    { steps: [{ id: "b", uses: relay, with: { word: "${{ inputs.given }}" } }] },
  ],
  ["as an item", { type: "list" }, { forEach: "${{ inputs.given }}", uses: login, with: { pin: "${{ item }}" } }],
])("an input that is handed to a secret input is a secret: %s", async (_, given, step) => {
  const repo = flow({ inputs: { given, stage: {} }, steps: [{ id: "a", ...step }] });
  const result = await repo.run(["-i", `given=${TOKEN}`, "-i", "stage=production"]);
  expect([result.code, repo.lines("pin")], result.stderr).toEqual([0, [TOKEN]]);
  const manifest = repo.read(`.git/crew/runs/${result.doc.run}/run.json`);
  expect(manifest + JSON.stringify([result, repo.journal(result)])).not.toContain(TOKEN);
  expect(JSON.parse(manifest).inputs.stage).toBe("production");
});

test("a rendered workflow leaves such an input out, and still lints with its default", async () => {
  const steps = [{ id: "a", uses: login, with: { pin: "${{ inputs.given }}" } }];
  const repo = project({ "flow.yaml": { inputs: { given: { default: "none" } }, steps } });
  for (const args of [[], ["-i", `given=${TOKEN}`]]) {
    const { stdout } = await repo.crew(["render", "flow.yaml", ...args]);
    expect(stdout).not.toContain(TOKEN);
    repo.write({ "rendered.yaml": stdout });
    expect((await repo.crew(["lint", "rendered.yaml"])).code).toBe(0);
  }
});

test("the dashboard's form is told of an input that is a secret by its name", () => {
  const inputs = { api_token: {}, issue_key: { secret: false }, goal: {} };
  const repo = project({ "workflows/own.yaml": { inputs, steps: [{ id: "a", run: "true" }] } });
  const listed = describeWorkflows(repo.dir).find(({ name }) => name === "own");
  expect(Object.values(listed.inputs).map(({ secret }) => secret)).toEqual([true, false, undefined]);
});

test("a bad value is not quoted, and crew plan names no step after a good one", async () => {
  const inputs = { api_token: {}, passwords: { type: "list" }, credentials: { type: "object" } };
  const steps = [
    { id: "each", forEach: "${{ inputs.passwords }}", run: "echo ${{ item }} ${{ toJSON(inputs.credentials) }}" },
    { id: "bad", forEach: "${{ inputs.api_token }}", run: "true" },
  ];
  const files = { "tag.yaml": `api_token: !${TOKEN}`, "list.yaml": `api_token: [${TOKEN}]` };
  const repo = flow({ inputs, steps }, { files });
  const refusals = [
    ["-i", `credentials=${TOKEN}`],
    ["-i", `passwords=[${TOKEN}`],
    ["-i", `api_token:${TOKEN}`],
    ["-i", `api_token=${TOKEN}`],
    ["--inputs", "tag.yaml"],
    ["--inputs", "list.yaml"],
  ];
  for (const args of refusals) {
    const { code, stderr } = await repo.crew(["plan", "flow.yaml", ...args]);
    expect([code, stderr]).toEqual([2, expect.not.stringContaining(TOKEN)]);
  }
  const planned = await repo.crew(["plan", "flow.yaml", "-i", `passwords=${TOKEN}`]);
  expect(Object.keys(planned.steps)).toEqual(["each", "each/0", "bad"]);
});
