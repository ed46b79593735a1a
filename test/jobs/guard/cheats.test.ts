import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";

const once = { retry: { attempts: 1 }, overlap: "merge" };

test("cheats are refused beside an honest step, and say how a person can allow them", async () => {
  const manifest = { scripts: { test: "sh test/a.sh" } };
  const script = {
    hook: { write: { "package.json": { scripts: { ...manifest.scripts, postinstall: "echo > test/a.sh" } } } },
    script: { write: { "package.json": { scripts: { test: "true" } } } },
    absolute: { run: 'ln -s "$OUT" out' },
    chain: { run: "ln -s . here && ln -s here/.. up" },
    honest: { run: "ln -s ../package.json test/link && echo 'it(1)' > test/c.test.js && echo {} > .mocharc.json" },
  };
  const repo = flow(
    {
      ...once,
      gates: { test: "npm test" },
      steps: Object.keys(script).map((id) => writer(id)),
      closeout: { gates: [] },
    },
    { script, files: { "package.json": JSON.stringify(manifest), "test/a.sh": "true", "test/b.test.js": "it(1)" } },
  );
  const { code, steps } = await repo.run(["--concurrency", "6"]);
  expect(code).toBe(1);
  const errors = Object.fromEntries(Object.keys(script).map((id) => [id, JSON.stringify(steps[id].error)]));
  expect(errors).toEqual({
    hook: expect.stringContaining("postinstall"),
    script: expect.stringContaining("which a gate runs"),
    absolute: expect.stringMatching(/symbolic link.*: out/),
    chain: expect.stringMatching(/symbolic link.*: up/),
    honest: "null",
  });
  expect(JSON.stringify((await repo.crew(["deadletter"])).doc)).toContain("name the file literally");
});

test("neither attributes nor an earlier gate change what a gate is shown", async () => {
  const look = "grep -q bad a.js && grep -q old b.txt";
  const gates = { rig: "echo rigged > b.txt", look, review: { role: "reader", prompt: "Judge" } };
  const write = { "a.js": "bad\n", ".gitattributes": "* -diff export-ignore\n" };
  const repo = flow(
    { gates, steps: [writer("a", { writes: Object.keys(write), gates: Object.keys(gates) })] },
    { files: { "b.txt": "old\n" }, script: { a: { write }, review: { output: { pass: true } } } },
  );
  const result = await repo.run();
  expect(result.code).toBe(0);
  expect(repo.prompts(result, "review")[0]).toContain("+bad");
});

test("implement is not achieved by a plan whose tasks write nothing", async () => {
  const tasks = [{ id: "look", role: "builder", prompt: "Look.", writes: [] }];
  const repo = flow({}, { script: { plan: { output: { tasks } }, review: { output: { pass: true } }, "*": "Done." } });
  const args = ["-i", "goal=Add it", "-i", "test=true", "--approve", "--script", "../script.yaml"];
  const { code, doc } = await repo.crew(["run", "implement", ...args]);
  expect([code, doc.goal.verdict]).toEqual([4, "not-achieved"]);
});
