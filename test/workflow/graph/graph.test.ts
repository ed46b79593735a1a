import fc from "fast-check";
import { expect, test } from "vitest";
import { childKeys } from "../../../src/workflow/graph/children.ts";
import { groupSize, takeGroup } from "../../../src/workflow/graph/coalesce.ts";
import { criticalPath, findCycles, reachability, remainingPaths, waves } from "../../../src/workflow/graph/graph.ts";
import { seeded } from "../../support/fuzz.ts";

const graph = (edges) => Object.entries(edges).map(([id, needs]) => ({ id, dependsOn: [...needs] }));

test("waves, remaining paths and the critical path of a diamond", () => {
  const steps = graph({ e: "cd", a: "", b: "a", c: "b", d: "a", f: "?" });
  expect(waves(steps)).toEqual([["a", "f"], ["b", "d"], ["c"], ["e"]]);
  expect(Object.fromEntries(remainingPaths(steps))).toEqual({ a: 4, b: 3, c: 2, d: 2, e: 1, f: 1 });
  expect(criticalPath(steps)).toEqual(["a", "b", "c", "e"]);
  expect(criticalPath(steps, ({ id }) => (id === "d" ? 5 : 1))).toEqual(["a", "d", "e"]);
});

test("each cycle is reported once, from its first step", () => {
  expect(findCycles(graph({ x: "c", a: "b", b: "c", c: "a", s: "s" }))).toEqual([["a", "b", "c"], ["s"]]);
});

test("reach and cycles agree with a plain search", () => {
  const edges = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 14 });
  const property = fc.property(edges, fc.boolean(), (all, acyclic) => {
    const kept = all.filter(([from, to]) => !acyclic || from > to);
    const needs = (id) => kept.filter(([from]) => `${from}` === id).map(([, to]) => `${to}`);
    const ids = [..."30617425"];
    const steps = ids.map((id) => ({ id, dependsOn: needs(id) }));
    const reaches = reachability(steps);
    for (const from of ids) {
      const seen = new Set(needs(from));
      for (const id of seen) for (const need of needs(id)) seen.add(need);
      expect(ids.filter((to) => reaches(from, to))).toEqual(ids.filter((to) => seen.has(to)));
    }
    for (const to of ids) {
      const fresh = ids.map((from) => reachability(steps)(from, to));
      expect(ids.map((from) => reaches(from, to))).toEqual(fresh);
    }
    expect(findCycles(steps).length > 0).toBe(ids.some((id) => reaches(id, id)));
  });
  fc.assert(property, seeded(10, 400));
});

test("a chain of 50,000 steps overflows nothing", () => {
  const steps = Array.from({ length: 50_000 }, (_, index) => ({ id: `${index}`, dependsOn: [`${index - 1}`] }));
  const reaches = reachability(steps);
  expect(steps.filter(({ id }) => reaches(id, "0") && !reaches("0", id)).length).toBe(49_999);
  expect(criticalPath(steps).length).toBe(50_000);
  steps[0].dependsOn = ["49999"];
  expect(findCycles(steps)[0].length).toBe(50_000);
});

test("groups keep free slots busy, and their members fit and never overlap", () => {
  expect([groupSize(20, 4, 5), groupSize(4, 4, 5), groupSize(8, 4, 5), groupSize(99, 1, 5)]).toEqual([5, 1, 2, 5]);
  const [a, again, large, b, c] = [
    ["a", 1],
    ["a/x", 1],
    ["l", 10],
    ["b", 1],
    ["c", 1],
  ].map(([glob, bytes]) => ({ writes: [glob], bytes }));
  expect(takeGroup([a, again, large, b, c], 2, 5)).toEqual([a, b]);
  expect(takeGroup([large, a], 2, 5)).toEqual([large]);
});

test("children are keyed by the item, else its id, else its index", () => {
  expect(childKeys(["a", 7, true, { id: "x" }, { name: "y" }, [1]])).toEqual(["a", "7", "true", "x", "4", "5"]);
  expect(() => childKeys([1, { id: "1" }])).toThrow(/two items with the key "1"/);
});
