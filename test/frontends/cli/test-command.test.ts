import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../../support/project.ts";

const team = { roles: { builder: { access: "write" } } };
const WORKFLOW = {
  team,
  inputs: { word: { required: true } },
  steps: [
    { id: "name", ask: "Which name?" },
    {
      id: "write",
      role: "builder",
      dependsOn: "name",
      prompt: "Write ${{ steps.name.output }}.",
      retry: { attempts: 1 },
    },
  ],
  outputs: { word: "${{ inputs.word }}", list: [1, 2] },
};
const SETUP = { fixture: "sample", inputs: { word: "hi" }, script: "script.yaml" };
const FILES = {
  "workflows/w.yaml": WORKFLOW,
  "workflows/sample/old.txt": "old",
  "workflows/script.yaml": { steps: { write: { write: { "a.txt": "text" }, output: "said" } } },
};
const withCases = (cases) => project({ ...FILES, "workflows/w.test.yaml": { ...SETUP, cases } }, { git: false });

test("each kind of expectation can fail, and points at its line", async () => {
  const wrong = {
    status: "failed",
    exit: 4,
    verdict: "achieved",
    reason: "never said",
    steps: {
      name: null,
      writ: "done",
      write: { status: "skipped", attempts: 2, output: "x", error: "e", prompt: { lacks: "Ada" } },
    },
    files: { "a.txt": "tex", "old.txt": null, "b.txt": { contains: "b" } },
    changed: [],
    outputs: { word: "ho", list: [1] },
  };
  const { crew, read, env } = withCases([
    { name: "right", answers: { name: "Ada" }, expect: { files: { "old.txt": "old" }, changed: ["a.txt"] } },
    { name: "wrong", answers: { name: ["Ada", "spare"] }, expect: wrong },
    { name: "refused", inputs: { word: null }, expect: { exit: 2, reason: '"word" is missing' } },
    { name: "only waits", expect: { files: { "a.txt": null } } },
  ]);
  const { code, json } = await crew(["test", "--json"]);
  expect([code, json.passed, json.failed]).toEqual([1, 2, 2]);
  const lines = read("workflows/w.test.yaml").split("\n");
  expect(json.cases[1].failures.map(({ line }) => lines[line - 1].trim().split(":")[0])).toEqual(
    "status exit verdict reason name writ status attempts output error lacks word list a.txt old.txt b.txt changed name".split(
      " ",
    ),
  );
  expect(json.cases[3].failures).toMatchObject([{ message: `the run's status is "waiting", not "succeeded"` }]);
  expect(readdirSync(env.TMPDIR).filter((name) => name.startsWith("crew-test"))).toEqual([]);
});

test("a bad file exits 2 with every position, and nothing runs", async () => {
  const { crew, write } = withCases([
    { name: "a", expect: {} },
    { name: "b", inputs: { wrod: 1 }, files: { "../out": "" }, expect: { steps: { write: {} }, outputs: {} } },
  ]);
  const { code, json, stderr } = await crew(["test", "--json", "w"]);
  expect([code, json.cases]).toEqual([2, []]);
  expect(stderr.match(/w\.test\.yaml:\d+:\d+: error: this expects nothing/g)).toHaveLength(3);
  expect(stderr).toMatch(/did you mean "word".*"\.\.\/out" is not a plain path/s);
  write({ "workflows/w.test.yaml": { cases: [{ name: "a", expect: { verdit: "achieved" } }] } });
  expect((await crew(["test"])).stderr).toMatch(/w\.test\.yaml:4:7: .*did you mean "verdict"/s);
  for (const args of [["missing.test.yaml"], ["workflows/sample"]])
    expect((await crew(["test", ...args])).code).toBe(2);
});

test("no agent, credential or webhook is within a case's reach", async () => {
  const posts = [];
  const server = createServer((request, response) => response.end(String(posts.push(request.url))));
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  onTestFinished(() => void server.close());
  const { crew, top, write } = project({}, { git: false });
  const steps = [
    { id: "agent", role: "builder", prompt: "Go.", retry: { attempts: 1 } },
    { id: "direct", run: "claude -p hello" },
    { id: "key", run: 'echo "[$ANTHROPIC_API_KEY$PRIVATE_URL]"' },
  ];
  const notify = [{ url: `http://127.0.0.1:${server.address().port}/` }];
  const expected = { status: "failed", steps: { direct: "deadlettered", key: { output: "[]" } } };
  write({
    "../bin/claude": `#!/bin/sh\ntouch ${top}/called\n`,
    "w.yaml": { team, steps, notify, secrets: ["PRIVATE_URL"] },
    "w.test.yaml": { cases: [{ name: "unscripted", expect: expected }] },
  });
  const { json } = await crew(["test", "--json", "."], {
    env: { ANTHROPIC_API_KEY: "dummy-key", PRIVATE_URL: "dummy-url" },
  });
  expect(json.cases[0].failures).toMatchObject([{ message: 'the script has no reply for "agent"' }]);
  expect([existsSync(join(top, "called")), posts]).toEqual([false, []]);
});

test("a case that hangs is stopped, and --keep leaves its repository", async () => {
  const { crew } = project(
    {
      "w.yaml": { workspace: { isolation: "none" }, steps: [{ id: "a", run: 'echo a > a.txt; sleep "$NAP"' }] },
      "w.test.yaml": {
        cases: [
          { name: "hangs", env: { NAP: 600 }, timeout: "500ms", expect: { exit: 0 } },
          { name: "in place", env: { NAP: 0 }, expect: { changed: ["a.txt"], files: { "a.txt": "a\n" } } },
        ],
      },
    },
    { git: false },
  );
  const [hung, quick] = (await crew(["test", "--json", "--keep", "w.yaml"])).json.cases;
  expect(hung.failures).toMatchObject([{ message: "the case was stopped after 500ms" }]);
  expect([existsSync(hung.folder), quick.failures, quick.folder]).toEqual([true, [], undefined]);
});
