import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readReplies, replyInstructions } from "../../../src/jobs/agents/reply.ts";
import { schemaProblem } from "../../../src/model/schema.ts";
import { seeded } from "../../support/fuzz.ts";
import { task } from "./call.ts";

const schema = { type: "object", required: ["n"], properties: { n: { type: "number" } }, additionalProperties: false };
const results = (...list) => JSON.stringify({ results: list });
const read = async (text, more = {}) => readReplies(text, [task("plan/api", more)])[0];
const done = results({ status: "done", summary: "Added it." });

describe("one task with no schema", () => {
  test.each([
    ["plain text", " Hello.\n", { status: "done", summary: "Hello.", output: "Hello." }],
    ["nothing", "", { status: "done", summary: "", output: "" }],
    ["a bare object", `Well.\n${done}`, { status: "done", output: "Added it." }],
    ["a fenced object", `Well.\r\n\`\`\`json\r\n${done}\r\n\`\`\`\r\n`, { status: "done", output: "Added it." }],
    ["a null output", results({ status: "done", output: null }), { status: "done", output: null }],
    ["a short id", results({ id: "api", status: "failed", summary: "No." }), { status: "failed", summary: "No." }],
    ["a question", results({ status: "question", question: "Which?" }), { status: "question", question: "Which?" }],
    ["the last of two objects", `${done}\n${results({ status: "failed" })}`, { status: "failed" }],
    ["an object in passing", `I saw ${done} there.`, { status: "done", output: `I saw ${done} there.` }],
    ["code", "function f() { return 1; }", { status: "done", output: "function f() { return 1; }" }],
    ["a failure without its wrapper", '{"status":"failed","summary":"No."}', { status: "failed" }],
  ])("%s", async (_, text, reply) => expect(await read(text)).toMatchObject(reply));

  test.each([
    ["cut off", '{"results":[{"status":"done","summary":"Add'],
    ["cut off after an entry", '{"results":[{"status":"done"}'],
    ["a trailing comma", '```json\n{"results":[{"status":"done"},]}\n```'],
    ["single quotes", "{'results':[{'status':'done'}]}"],
    ["a brace too many", `${done}}`],
    ["a broken one after a good one", `${done}\n{"results":[{"status":"fail`],
    ["a failure with words after it", `${results({ status: "failed" })}\nSorry.`],
    ["no list", '{"results":"done"}'],
    ["no entry", results()],
    ["another step's id", results({ id: "ui", status: "done" })],
    ["two entries", results({ status: "done" }, { id: "plan/api", status: "failed" })],
    ["an unknown status", results({ status: "ok" })],
    ["a question that asks nothing", results({ status: "question" })],
    ["nesting that nothing could store", `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
  ])("invalid: %s", async (_, text) => expect((await read(text)).status).toBe("invalid"));
});

test("with a schema, only a matching output is done", async () => {
  expect(await read('Here:\n```json\n{"n":1}\n```', { schema })).toEqual({
    status: "done",
    summary: "Here:",
    output: { n: 1 },
  });
  expect(await read(results({ status: "done", output: { n: 2 } }), { schema })).toMatchObject({ output: { n: 2 } });
  expect((await read('{"n":"1","m":1}', { schema })).problem).toMatch(/"m".*output\/n must be number/);
  for (const text of ["", "done", done, '{"n":1} is it']) expect((await read(text, { schema })).status).toBe("invalid");
});

test("a group's members are read one by one, in the order of the tasks", async () => {
  const tasks = ["a/x", "b/x", "c/0", "d"].map((id) => task(id));
  const text = results(
    { id: "d", status: "failed" },
    { id: 0, status: "done" },
    { id: "x", status: "done" },
    { status: "done" },
  );
  expect(readReplies(text, tasks).map(({ status }) => status)).toEqual(["invalid", "invalid", "done", "failed"]);
  expect(readReplies("All done.", tasks).every(({ status }) => status === "invalid")).toBe(true);
});

test("an echo of the example is no success", async () => {
  for (const tasks of [[task("a")], [task("a", { schema: {} })], [task("a"), task("b")]]) {
    const example = /^\{"results".*/m.exec(replyInstructions(tasks))[0];
    expect(readReplies(example, tasks).map(({ status }) => status)).toEqual(tasks.map(() => "invalid"));
  }
  expect(replyInstructions([task("a", { schema })])).toContain(JSON.stringify(schema));
});

test("any output survives any text before it", async () => {
  const piece = fc.constantFrom("{", "}", "[", "]", '"', "\\", "```", '{"results":', ",", "\n", "done", done);
  const noise = fc.array(piece).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.asyncProperty(noise, fc.oneof(fc.jsonValue(), noise), fc.boolean(), async (before, output, fenced) => {
      const object = results({ status: "done", output });
      const reply = await read(fenced ? `${before}\n\`\`\`json\n${object}\n\`\`\`` : before + object);
      expect(JSON.stringify(reply.output)).toBe(JSON.stringify(output));
      expect(["done", "invalid"]).toContain((await read(before)).status);
    }),
    seeded(8, 500),
  );
});

// Quadratic work on these would outlast the test's timeout many times over.
test.each(["{", "}", '"', "\\", '\\"', "{ ", " ", "`", '{"results":', ',"results":[', "{}"])(
  "2 MB of %j is read",
  async (unit) => {
    const text = unit.repeat(2_000_000 / unit.length);
    for (const whole of [text, `{${text}x}`]) expect((await read(whole, { schema })).status).toBe("invalid");
  },
);

test("schemas of either draft validate, and an unusable one never passes", async () => {
  expect(schemaProblem({ prefixItems: [{ type: "string" }] }, [1])).toMatch(/output\/0 must be string/);
  expect(schemaProblem({ items: [{ type: "string" }] }, [1])).toMatch(/output\/0 must be string/);
  expect(schemaProblem({ $schema: "http://json-schema.org/draft-07/schema#", type: "number" }, 1)).toBeUndefined();
  expect(schemaProblem({ $async: true, type: "string" }, 1)).toMatch(/must be string/);
  expect(schemaProblem({ type: "text" }, 1)).toMatch(/cannot be used/);
});

test.each([
  ['\u001b[31m{"results":[{"status":"failed"}]}\u001b(B\u001b[m', "failed"],
  ['{\u001b[34;1m"results"\u001b[0m:[{"status":"failed"}]}', "failed"],
  ['{"id":"a","status":"failed"}', "failed"],
  ['{"results":[{"status":"failed"}]}\n{"level":"info"}', "invalid"],
  ['{"usage":{"usd":1},"results":[{"status":"failed"}]}\nbye', "invalid"],
  ['{\n  "usage": {\n    "usd": 1\n  },\n  "results": [{ "status": "failed" }]\n}\nbye', "invalid"],
])("the reply %j is no success", (text, status) => {
  expect(readReplies(text, [{ id: "a" }])).toMatchObject([{ status }]);
});
