import { expect, test } from "vitest";
import { readInputs } from "../../../src/frontends/cli/inputs.ts";
import { bindInputs, inputFromText } from "../../../src/workflow/definition/inputs.ts";
import { IN_PLACE } from "../../support/calls.ts";
import { flow } from "../../support/flow.ts";
import { project } from "../../support/project.ts";

const optional = (type, more = {}) => ({ type, required: false, ...more });
const declared = {
  text: optional("string"),
  count: optional("number", { default: 2 }),
  flag: optional("boolean", { default: true }),
  list: optional("list"),
  map: optional("object"),
  mode: optional("string", { enum: ["fast", "safe"] }),
  tags: optional("list", { enum: ["a", "b"] }),
};

test.each([
  ["text", " a=${{ env.HOME }}\n", " a=${{ env.HOME }}\n"],
  ["count", " -1.5e1\n", -15],
  ["flag", "No", false],
  ["list", "a, b c", ["a", "b c"]],
  ["list", '["a,b", 1]', ["a,b", 1]],
  ["list", "a,b\nc\n", ["a,b", "c"]],
  ["list", "- a\n- b\n", ["a", "b"]],
  ["list", "", []],
  ["map", '{"a": [1]}', { a: [1] }],
  ["map", "a: 1\n", { a: 1 }],
  ["mode", "safe\n", "safe"],
  ["tags", "b,a", ["b", "a"]],
])("%s from %j", (name, text, value) => expect(inputFromText(declared, name, text, "here")).toEqual(value));

test.each([
  ["count", ""],
  ["count", "0x10"],
  ["count", "1e999"],
  ["flag", "maybe"],
  ["list", "[a"],
  ["map", "[1]"],
  ["mode", "fats"],
  ["tags", "a,c"],
  ["toString", "x"],
])("%s refuses %j, naming the input and its source", (name, text) => {
  expect(() => inputFromText(declared, name, text, "here")).toThrow(`input "${name}" from here`);
});

test("typed values take defaults only where they are absent", () => {
  expect(bindInputs(declared, { text: 7, count: 0, flag: false, list: "a,b" }, "with")).toEqual({
    text: "7",
    count: 0,
    flag: false,
    list: ["a,b"],
    map: null,
    mode: null,
    tags: null,
  });
  expect(bindInputs(declared, { count: null }, "with").count).toBe(2);
  expect(() => bindInputs(declared, { text: [] }, "with")).toThrow("must be a string");
  expect(() => bindInputs({ goal: { type: "string", required: true } }, {}, "with")).toThrow(
    /"goal" is missing from with/,
  );
});

test("a missing required input names its flag, unless none is required", async () => {
  const workflow = { inputs: { "the-goal": { type: "string", required: true } } };
  await expect(readInputs(workflow, {}, { ask: false })).rejects.toMatchObject({
    exitCode: 2,
    hint: expect.stringMatching(/--input the-goal=VALUE.*CREW_INPUT_THE_GOAL/),
  });
  expect(await readInputs(workflow, {}, { required: false })).toEqual({ "the-goal": null });
});

/** `crew plan` shows an input's value as the name of a child. */
function echoing(names, files = {}) {
  const inputs = Object.fromEntries(names.map((name) => [name, { type: "string", default: "default" }]));
  const steps = names.map((id) => ({ id, forEach: [`\${{ inputs.${id} }}`], run: "true" }));
  return project({ "w.yaml": { name: "w", inputs, steps }, ...files }, { git: false });
}

test("--input beats --input-file beats --inputs beats the environment beats the default", async () => {
  const { crew } = echoing(["a", "b", "c", "my-d", "e"], {
    "in.yaml": "\ufeff---\r\na: doc\r\nb: doc\r\nc: 1.10\r\n",
    "value.txt": "\ufeffé\r\nfile",
  });
  const env = {
    CREW_INPUT_A: "env",
    CREW_INPUT_B: "env",
    CREW_INPUT_C: "env",
    CREW_INPUT_MY_D: "env",
    CREW_INPUT_E: "",
  };
  const flags = ["-i", "a=x=${{ 1 }}", "--input-file", "a=value.txt", "--input-file", "b=-", "--inputs", "in.yaml"];
  const { json } = await crew(["plan", "w.yaml", "--json", ...flags], { env, input: "\ufeffé\r\nfile" });
  expect(json.waves).toEqual([["a/x=${{ 1 }}", "b/é\nfile", "c/1.10", "my-d/env", "e/default"]]);
});

test.each([
  [["-i", "gaol=x"], /unknown input "gaol" from --input\nhint: did you mean "goal"/],
  [["-i", "goal"], /NAME="VALUE"/],
  [["--input-file", "goal=gone.txt"], /cannot read --input-file goal=gone.txt/],
  [["--inputs", "bad.yaml"], /--inputs bad.yaml:2:1: "goal" is given twice/],
  [["--inputs", "list.json"], /input "goal" from --inputs list.json must be a string/],
])("%j exits 2", async (flags, message) => {
  const { crew } = echoing(["goal"], { "bad.yaml": "goal: a\ngoal: b\n", "list.json": '{"goal": []}' });
  expect(await crew(["plan", "w.yaml", ...flags])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("an input reaches a real run byte for byte, and a missing one stops it before it starts", async () => {
  const run = `printf '<%s>' \${{ inputs.v }} "\${{ inputs.v }}" '\${{ inputs.v }}'; ls`;
  const workflow = {
    name: "w",
    inputs: { v: { required: true } },
    workspace: { isolation: "none" },
    steps: [{ id: "a", run }],
  };
  const { crew } = project({ "w.yaml": workflow }, { git: false });
  const value = 'it\'s "é"\n`touch x` $(touch x) * ${{ env.HOME }} \\';
  const { json } = await crew(["run", "w.yaml", "--json", "-i", `v=${value}`]);
  expect(json.steps[0].output).toBe(`<${value}><${value}><${value}>w.yaml`);
  expect(await crew(["run", "w.yaml"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--input v=") });
});

test("a quoted default or choice has its input's type", async () => {
  const inputs = {
    deploy: { type: "boolean", default: "false" },
    jobs: { type: "number", default: "3" },
    level: { type: "number", enum: ["1", "2"] },
    options: { type: "object", default: '{"a": 1}' },
  };
  const steps = [{ id: "deploy", when: "inputs.deploy", run: "true" }];
  const repo = flow({ ...IN_PLACE, inputs, steps, outputs: { all: "${{ inputs }}" } }, { git: false });
  const { doc, statuses } = await repo.run(["-i", "level=2"]);
  expect([statuses.deploy, doc.outputs.all]).toEqual([
    "skipped",
    { deploy: false, jobs: 3, level: 2, options: { a: 1 } },
  ]);
});
