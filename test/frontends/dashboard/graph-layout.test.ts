import { expect, test } from "vitest";
import { layoutGraph } from "../../../src/views/graph.ts";

const step = (id, dependsOn = [], parent = null) => ({ id, parent, dependsOn });
const many = (dependsOn, parent = null) =>
  Array.from({ length: 2000 }, (_, at) => step(`s${at}`, dependsOn(at), parent));

test.each([
  ["a fan", many(() => [])],
  ["a chain", many((at) => (at ? [`s${at - 1}`] : []))],
  ["a tree", many((at) => (at ? [`s${(at - 1) >> 1}`] : []))],
  ["a parent", [step("constructor"), ...many(() => [], "constructor")]],
])("%s of 2,000 steps folds into a few boxes that hold each step once", (_, steps) => {
  const { boxes } = layoutGraph(steps);
  expect(boxes.length).toBeLessThanOrEqual(12);
  expect(boxes.flatMap((box) => box.steps).sort()).toEqual(steps.map(({ id }) => id).sort());
});

test("children lie inside their parent, and a step to the right of what it depends on", () => {
  const { boxes, edges } = layoutGraph([step("p"), step("p/a", [], "p"), step("p/b", ["p/a"], "p"), step("z", ["p"])]);
  const [p, a, b, z] = boxes;
  expect(boxes.map(({ label }) => label)).toEqual(["p", "a", "b", "z"]);
  const sides = [p.x, a.x, a.x + a.width, b.x, b.x + b.width, p.x + p.width, z.x];
  expect(sides).toEqual(sides.toSorted((left, right) => left - right));
  expect(edges.map(({ from, to }) => `${from}>${to}`)).toEqual(["p/a>p/b", "p>z"]);
});

test("an edge that passes by a box stays inside the picture", () => {
  const { height, boxes, edges } = layoutGraph([step("a"), step("b", ["a"]), step("c", ["a", "b"])]);
  const levels = edges.flatMap(({ path }) => [...path.matchAll(/ ([-\d.]+)H/g)].map(([, y]) => Number(y)));
  expect(height).toBeGreaterThan(boxes[1].height);
  expect(levels.filter((y) => y < 0 || y > height)).toEqual([]);
});
