import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  analyse,
  condition,
  ExpressionError,
  escapeTemplate,
  evaluate,
  renderList,
  renderShell,
  renderText,
  renderValue,
} from "../../../src/workflow/definition/expression/index.ts";
import { seeded } from "../../support/fuzz.ts";

const done = (output, more = {}) => ({ status: "done", output, summary: "ok", file: "/runs/out", ...more });
const steps = {
  scan: done({ count: 2, Name: "upper", name: "lower", none: null, files: [{ path: "a" }, { path: "b" }, {}] }),
  "my-text": done('{"a": [1]}'),
  1: done({ étape: "é" }),
  off: done(null, { status: "skipped" }),
  big: done("head", { truncated: true }),
};
const context = {
  inputs: { n: 3, list: ["x", "y"], nested: "${{ env.HOME }}", absent: null },
  step: (id) => (Object.hasOwn(steps, id) ? steps[id] : undefined),
  previous: null,
  loop: { round: 1 },
  env: { HOME: "/home" },
  run: { id: "r", base: null, branch: null, diff: null },
};

describe("values", () => {
  test.each([
    ["inputs.n", 3],
    ["inputs.list", ["x", "y"]],
    ["inputs.list[1]", "y"],
    ["inputs.nested", "${{ env.HOME }}"],
    ["inputs.absent.deep.er", null],
    ["inputs.absent || 'else'", "else"],
    ["env.UNSET", null],
    ["env.constructor", null],
    ["previous.output.x", null],
    ["steps.off.output.x", null],
    ["steps.1.output.étape == 'é'", true],
    ["steps.scan.output.Name", "upper"],
    ["steps['scan'].output.name", "lower"],
    ["steps.scan.output.files.*.path", ["a", "b"]],
    ["get(steps.scan.output, 'other') || 5", 5],
    ["fromJSON(steps.my-text.output).a[0]", 1],
    ["toJSON(inputs.list)", '[\n  "x",\n  "y"\n]'],
    ["join(inputs.list, ' ')", "x y"],
    ["join(inputs.list)", "x,y"],
    ["format('{0}-{1}', inputs.n, inputs.list)", '3-["x","y"]'],
    ["contains(inputs.list, 'X') && startsWith('abc', 'a') && endsWith('abc', 'c') && contains('abc', 'b')", true],
    ["case(inputs.n > 5, steps.scan.output.nope, inputs.n >= 3, 'mid', 'low')", "mid"],
    ["inputs.n == '3' && inputs.n != 4 && inputs.n <= 3 && !(inputs.n < 3)", true],
    ["inputs.list == fromJSON('[]')", false],
    ["'it''s ''}}'''", "it's '}}'"],
  ])("%s", (expression, value) => expect(evaluate(`\${{ ${expression} }}`, context)).toEqual(value));

  test.each([
    ["steps.nope.output", /no step "nope"/],
    ["steps.scan.outputs", /no property "outputs".*status, output/],
    ["steps.scan.output.COUNT", /no property "COUNT"/],
    ["steps.scan.output.constructor", /no property/],
    ["steps.scan.output.files.*.pth", /no property "pth"/],
    ["steps.my-text.output.a", /text has no property.*fromJSON/],
    ["inputs.list[2]", /list of 2 items/],
    ["item", /forEach/],
    ["env", /one variable at a time/],
    ["fromJSON('{')", /not JSON/],
    ["secrets.KEY", /an expression reads inputs/],
    ['inputs.n == "3"', /single quotes/],
    ["success()", /the functions are/],
    ["", /empty/],
    ["'open", /never closed/],
  ])("%s is an error", (expression, message) => {
    const run = () => evaluate(`\${{ ${expression} }}`, context);
    expect(run).toThrow(message);
    expect(run).toThrow(ExpressionError);
  });

  test("text, lists and nested values", () => {
    expect(renderText("${{ inputs.list }}|${{ inputs.absent }}|$${{ x }}", context)).toBe('["x","y"]||${{ x }}');
    expect(evaluate("${{ inputs.list }}\n", context)).toEqual(["x", "y"]);
    expect(renderList(["a", "${{ inputs.list }}", "${{ inputs.absent }}"], context)).toEqual(["a", "x", "y"]);
    expect(renderValue({ a: ["${{ inputs.n }}", "n=${{ inputs.n }}", 1] }, context)).toEqual({ a: [3, "n=3", 1] });
  });

  test("the head of a large output may be quoted, but nothing is decided on it", () => {
    expect(renderText("${{ steps.big.output }}", context)).toMatch(/^head\n.*\/runs\/out/);
    expect(renderShell("cat ${{ steps.big.file }}", context).display).toBe("cat /runs/out");
    expect(() => renderShell("echo ${{ steps.big.output }}", context)).toThrow(/\.file/);
    expect(() => evaluate("${{ fromJSON(steps.big.output) }}", context)).toThrow(/\.file/);
    expect(() => condition("!contains(steps.big.output, 'FAIL')", context)).toThrow(/\.file/);
  });
});

test("a condition is bare or wrapped, and never mixed with text", () => {
  const conditions = [true, "inputs.n > 2", " ${{ inputs.n > 3 }}\n", "inputs.absent", "${{ inputs.nested != '${{' }}"];
  expect(conditions.map((text) => condition(text, context))).toEqual([true, true, false, false, true]);
  for (const text of ["${{ inputs.n }} == 4", "'${{ inputs.n }}' == '4'", "'${{ inputs.n }}' != 'a' && true"]) {
    expect(() => condition(text, context)).toThrow(/one expression/);
  }
});

test("analyse gives each reference and fault with its offset", () => {
  const text = "a ${{ steps.a.output[inputs.k].x }}\n${{ !\n item.*.y }} ${{ nope }}";
  expect(analyse(text)).toEqual({
    references: [
      { path: ["steps", "a", "output", null, "x"], offset: text.indexOf("steps") },
      { path: ["inputs", "k"], offset: text.indexOf("inputs") },
      { path: ["item", null, "y"], offset: text.indexOf("item") },
    ],
    faults: [{ message: expect.stringContaining("nope"), offset: text.indexOf("nope") }],
  });
  expect(analyse("1 < loop.round", { bare: true }).references).toEqual([{ path: ["loop", "round"], offset: 4 }]);
});

const pieces = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 14 });

test("escaped text renders back to itself", () => {
  const property = fc.property(pieces("$", "{", "}", "${{", "$${{", "}}", "'", "$&", " env.HOME "), (text) => {
    expect(evaluate(escapeTemplate(text), context)).toBe(text);
  });
  fc.assert(property, seeded(1, 1000));
});

test("any expression gives a value or an ExpressionError", () => {
  const source = pieces(
    "inputs",
    "steps",
    ".scan",
    ".output",
    ".*",
    "[",
    "]",
    "(",
    ")",
    "'",
    "0",
    "==",
    "||",
    "!",
    ",",
    "join(",
    "case(",
    " ",
  );
  const property = fc.property(source, (text) => {
    const { faults } = analyse(text, { bare: true });
    try {
      condition(text, context);
    } catch (error) {
      return error instanceof ExpressionError;
    }
    return faults.every(({ message }) => message.includes("at a time"));
  });
  fc.assert(property, seeded(2, 2000));
});
