// Valid YAML that does not say what its author meant is read as meant, or named.
import { expect, test } from "vitest";
import { readTicketFile } from "../../../src/workflow/definition/ticket-file.ts";
import { flow } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

async function faultsIn(text) {
  const { json } = await project({ "flow.yaml": text }, { git: false }).crew(["lint", "flow.yaml", "--json"]);
  return json.diagnostics.map(({ rule, line }) => `${line} ${rule}`);
}

test("a # that would cut a prompt short is refused, and comments are not", async () => {
  const faults = await faultsIn(`team: { roles: { reader: {} } }
steps:
  - id: a
    role: reader
    prompt: Fix issue #12 and keep the old API
  - id: b
    role: reader
    prompt: "Fix issue #12" #note
  - id: c
    role: reader
    prompt: Read it # a comment
    #timeout: 5m
  - id: d #note
    role: reader
    prompt: Read it
    #timeout: 5m
  #- id: e
description: Nightly job #todo rename
env:
  TASK: Review PR #34 for races
  JOBS: 4 #4 cores
#steps: []
`);
  expect(faults).toEqual(["5 yaml-syntax", "20 yaml-syntax"]);
});

test.each(["[$DB_URL]", '["${{ env.DB_URL }}"]', "DB_URL CHAT_HOOK", '["DB_URL, CHAT_HOOK"]', "[DB_URL=x]"])(
  "secrets: %s names no variable, and is refused",
  async (secrets) => {
    expect(await faultsIn(`secrets: ${secrets}\nsteps: [{ id: a, run: "true" }]`)).toEqual(["1 invalid-value"]);
  },
);

test("names with commas between them are a list", async () => {
  const repo = flow({
    secrets: "DB_URL, CHAT_HOOK",
    steps: [{ id: "a", run: "echo $DB_URL $CHAT_HOOK", locks: "db, port" }],
  });
  const run = await repo.run([], { env: { DB_URL: "first-value", CHAT_HOOK: "second-value" } });
  expect(run.steps.a.output).toBe("*** ***");
  expect(repo.journal(run).find(({ claim }) => claim).claim.locks).toEqual(["db", "port"]);
  expect(readTicketFile("a.md", "---\nlabels: bug, ui\n---\nMend it").labels).toEqual(["bug", "ui"]);
});

test("what can never hold is named, and what can is not", async () => {
  const faults = await faultsIn(`gates:
  test: { run: "true", baseline: true }
closeout: { acceptance: test }
steps:
  - { id: a, run: "true" }
  - { id: b, run: "true", output: { type: object, properties: { risk: { enum: [low, high] } } } }
  - { id: c, run: "true", dependsOn: a, when: "steps.a.status == 'success'" }
  - { id: d, run: "true", dependsOn: b, when: "'medium' != steps.b.output.risk" }
  - { id: e, run: "true", dependsOn: a, forEach: "\${{ steps.a.output }}" }
  - { id: f, run: "true", dependsOn: a, when: "steps.a.status == 'Done' || steps.a.output == 'success'" }
  - { id: g, run: "true", dependsOn: b, when: "steps.b.output.risk != '' && steps.b.output.risk > 'j'" }
  - { id: h, run: "true", dependsOn: a, forEach: "\${{ fromJSON(steps.a.output) }}" }
`);
  expect(faults).toEqual([3, 7, 8, 9].map((line) => `${line} impossible`));
});

test("several globs in one are named", async () => {
  const globs = ["a.js,b/c.js", "a.js b/c.js", "src/{a,b}.js", "My notes/a b.md"];
  const faults = await faultsIn(
    `steps: [{ id: a, run: "true" }]\nprotect:\n${globs.map((glob) => `  - ${glob}\n`).join("")}`,
  );
  expect(faults).toEqual(["3 bad-glob", "4 bad-glob"]);
});

test("3.10 stays 3.10 in every list", async () => {
  const repo = project({
    "flow.yaml": `inputs: { given: { type: list }, usual: { default: [3.10] } }
steps:
  - { id: a, forEach: [{ id: new, python: 3.10 }], run: "echo \${{ item.python }} \${{ inputs.given[0] }} \${{ inputs.usual[0] }}" }
`,
  });
  const { json } = await repo.crew(["run", "flow.yaml", "-i", "given=[3.10]", "--json"]);
  expect(json.steps.at(-1).output).toBe("3.10 3.10 3.10");
  expect(await faultsIn("steps: [{ id: a, ask: Which?, output: { enum: [3.9, 3.10] } }]")).toEqual(["1 bad-schema"]);
});
