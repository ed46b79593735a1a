import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readReplies } from "../../../src/jobs/agents/reply.ts";
import { loadScript } from "../../../src/service/load/script.ts";
import { project } from "../../support/project.ts";
import { call, task } from "./call.ts";

function scripted(steps, files = {}) {
  const p = project({ ...files, "../script.yaml": typeof steps === "string" ? steps : { steps } }, { git: false });
  const script = loadScript(join(p.top, "script.yaml"));
  const play = async (tasks, more = {}) => {
    const outcome = await call(p, { provider: "claude" }, { script, tasks, ...more });
    return { ...outcome, replies: outcome.ok && readReplies(outcome.text, tasks) };
  };
  return { ...p, play };
}

test("edits files, runs a line and answers, with the task's id filled in", async () => {
  const reply = {
    delete: "old",
    write: { "out/{{name}}.txt": "{{id}} {{turn}} ${{ name }} {{other}}", "a.json": { a: 1 } },
    append: { log: "two" },
    run: 'cat > "$CREW_TASK_NAME.prompt"',
    output: { id: "{{id}}" },
    usage: { usd: 0.25 },
  };
  const p = scripted({ "*": reply }, { "old/file": "", log: "one " });
  const { replies, usage } = await p.play([task("fan/a b")]);
  expect(replies).toEqual([{ status: "done", summary: "Done.", output: { id: "fan/a b" } }]);
  expect(usage.usd).toBe(0.25);
  expect(["out/a b.txt", "a.json", "log", "a b.prompt"].map(p.read)).toEqual([
    "fan/a b 1 ${{ name }} {{other}}",
    '{\n  "a": 1\n}\n',
    "one two",
    "Do the work.",
  ]);
  expect(existsSync(join(p.dir, "old"))).toBe(false);
});

test("an id beats a pattern, a longer pattern a shorter, and the last turn repeats", async () => {
  const p = scripted({ "*": "any", "plan/*": "child", plan: ["first", "later"] });
  const tasks = [task("x/y"), task("plan/a"), task("plan"), task("plan", { turn: 2 }), task("plan", { turn: 9 })];
  const texts = await Promise.all(tasks.map(async (each) => (await p.play([each])).text));
  expect(texts).toEqual(["any", "child", "first", "later", "later"]);
});

test("each member of a group has its own ending, and one without a reply says what to add", async () => {
  const p = scripted({ a: "Hi.", b: { ask: "Which?" }, c: { fail: "No." }, d: { unanswered: true, write: { d: "" } } });
  const { replies } = await p.play(["a", "b", "c", "d", "e"].map((id) => task(id)));
  expect(replies.map(({ status }) => status)).toEqual(["done", "question", "failed", "invalid", "failed"]);
  expect(replies[4].summary).toContain('add "e": {');
  expect(existsSync(join(p.dir, "d"))).toBe(false);
  expect((await p.play([task("d")])).replies[0].status).toBe("done");
});

test("fails as a provider would", async () => {
  const p = scripted({
    q: { fail: { kind: "quota", retryAfter: "1h" } },
    h: { hang: true },
    d: { delay: "1h" },
    r: { run: "exit 4" },
  });
  const failure = async (id, more) => (await p.play([task(id)], more)).failure;
  const before = Date.now();
  expect((await failure("q")).retryAt).toBeGreaterThanOrEqual(before + 3_600_000);
  expect((await failure("h", { idleTimeout: 5 })).kind).toBe("idle");
  expect((await failure("h", { timeout: 5 })).kind).toBe("timeout");
  expect((await failure("d", { timeout: 5 })).kind).toBe("timeout");
  expect((await failure("h", { signal: AbortSignal.timeout(20) })).kind).toBe("interrupted");
  expect((await failure("r")).message).toContain("code 4");
});

test.each(["../out", "link/out", "dangling", ".git/config"])("does not write to %s", async (path) => {
  const p = scripted({ a: { write: { [path]: "x" } } });
  symlinkSync(p.top, join(p.dir, "link"));
  symlinkSync(join(p.top, "out"), join(p.dir, "dangling"));
  expect((await p.play([task("a")])).ok).toBe(false);
  expect([join(p.top, "out"), join(p.dir, ".git")].filter(existsSync)).toEqual([]);
});

test.each([
  ["steps:\n  a:\n    - wrte: {}\n", /script.yaml:3:7: .*unknown key "wrte"[\s\S]*did you mean "write"/],
  ["steps:\n  a: { delay: soon }\n", /script.yaml:2:15: [\s\S]*500ms/],
  ["steps:\n  a: { ask: Why?, fail: No. }\n", /script.yaml:2:8: .*both "fail" and "ask"/],
  ["steps: [\n", /script.yaml:\d+:\d+/],
  ["", /script.yaml:1:1/],
])("a faulty script is refused with its position: %j", (text, message) =>
  expect(() => scripted(text)).toThrow(message),
);
