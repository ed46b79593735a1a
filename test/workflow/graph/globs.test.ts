import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { globFault, globsOverlap, globsWithin, matcher, namesLiterally } from "../../../src/workflow/graph/glob.ts";
import { overlapPolicy, overlappingPairs } from "../../../src/workflow/graph/overlap.ts";
import { seeded } from "../../support/fuzz.ts";

test.each([
  ["src", ["src", "src/a/.b"], ["src2", "x/src"]],
  ["./src//lib/", ["src/lib/a"], ["src/a"]],
  [".", ["a", ".b/c"], []],
  ["vendor/chart.js", ["vendor/chart.js/index.js"], []],
  ["README.md", ["README.md"], ["README.md/a", "readme.md"]],
  ["feed.json/", ["feed.json/route.ts"], []],
  ["src/*", ["src/.a", "src/a\nb", "src/\n"], ["src/a/b"]],
  ["src/*/", ["src/a/b"], ["src/a"]],
  ["**/*.{ts,md}", ["a.ts", ".x/\n/b.md"], ["a.js"]],
  ["{src,test/unit}", ["src/a", "test/unit/b", "{src,test/unit}"], ["test/b"]],
  ["app/[id].tsx", ["app/[id].tsx"], ["app/[slug].tsx"]],
  ["app/(shop)/[...slug]/**", ["app/(shop)/[...slug]/page.tsx"], ["app/shop/[...slug]/page.tsx"]],
  ["c++ (1)*|x", ["c++ (1)a|x"], ["x"]],
  ["@(a|b)?", ["ax"], ["a"]],
  ["**.\\)", ["**.\\)", "a/b.)"], ["a"]],
  ["[!a]b", ["cb"], ["ab"]],
  ["f{1..12}.txt", ["f2.txt", "f11.txt"], ["f0.txt", "f13.txt"]],
  ["a\\*", ["a*"], ["ab"]],
  ["!a", ["!a"], ["b"]],
])("%s", (glob, inside, outside) => {
  expect([...inside, ...outside].filter(matcher([glob]))).toEqual(inside);
});

test.each([
  ["src/a/**", "src/b/**", false],
  ["src/a", "src/ab", false],
  ["src/*.ts", "src/*.md", false],
  ["**/*.ts", "README.md", false],
  ["**/*.ts", "**/*.md", false],
  ["src/[a-m]*", "src/[n-z]*", false],
  ["a?.ts", "a??.ts", false],
  ["src/*", "src/a/b", false],
  ["app/(a)/**", "app/(b)/**", false],
  ["src/{a,b}/**", "src/{c,d}/**", false],
  ["src/**/*.ts", "**/api/*", true],
  ["a*", "*b", true],
  ["src", "src/deep/file.ts", true],
  ["**/*.ts", "docs", true],
])("%s against %s", (a, b, overlap) => {
  expect([globsOverlap([a], [b]), globsOverlap([b], [a])]).toEqual([overlap, overlap]);
});

test.each([
  ["src/a/**", "src", true],
  ["src/a.js", "src/*.js", true],
  ["src/{a,b}/*.test.ts", "**/*.ts", true],
  ["{src,test}/**", "{test,src}/**", true],
  ["app/[id]/**", "app/[id]", true],
  ["**", "**/*", true],
  ["src/a", "src/*", false],
  ["**", "src/**", false],
  ["src/*", "src/?", false],
])("%s within %s", (inner, outer, within) => expect(globsWithin([inner], [outer])).toBe(within));

test.each([
  ["", /empty/],
  ["/etc/**", /absolute/],
  ["{a,..}/b", /leave the repository/],
  ["a/.GIT/config", /\.git/],
  ["!src", /negation/],
  ["src\\a", /backslash/],
  ["src/[a", /not closed/],
  ["src/{a,b", /not closed/],
  ["{a,b}".repeat(40), /alternatives/],
  ["*a".repeat(30), /too many wildcards/],
  ["+(a+)b", /repeat/],
])("%j is refused", (glob, message) => expect(globFault(glob)).toMatch(message));

test("only a glob that spells a path out names it literally", () => {
  expect(namesLiterally(["./app/[id].tsx"], "app/[id].tsx")).toBe(true);
  expect(namesLiterally(["test", "test/*"], "test/a.js")).toBe(false);
});

const RUNS = 1500;
const joined = (part, maxLength, separator) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(separator));
const atom = fc.constantFrom(
  "a",
  "b",
  "a",
  "b",
  ".md",
  "*",
  "*",
  "?",
  "[ab]",
  "[a-b]",
  "[^a]",
  "{a,b}",
  "{a/b,*}",
  "@(a|b)",
  "!(a)",
  "+(a)",
);
const glob = joined(fc.oneof(fc.constant("**"), joined(atom, 1, ""), joined(atom, 3, "")), 3, "/").filter(
  (text) => !globFault(text),
);
const NAMES = ["a", "b", "aa", "ab", "ba", "a.md", ".md", "[ab]"];
const below = (paths) => paths.flatMap((path) => NAMES.map((name) => `${path}/${name}`));
const PATHS = [...NAMES, ...below(NAMES), ...below(below(NAMES.slice(0, 3)))];

test("overlap never misses a path that both globs match", () => {
  const property = fc.property(glob, glob, (a, b) => {
    if (globsOverlap([a], [b])) return;
    expect(PATHS.filter(matcher([a])).filter(matcher([b]))).toEqual([]);
    // picomatch lets a negated group, or one before a ?, match a name that is not there at all.
    if (/!\(|\)\?/.test(`${a} ${b}`)) return;
    const [first, second] = [a, b].map((text) => picomatch(text, { dot: true }));
    expect(PATHS.filter((path) => first(path) && second(path))).toEqual([]);
  });
  fc.assert(property, seeded(6, RUNS));
});

test("a glob within another matches nothing outside it", () => {
  const property = fc.property(glob, glob, (inner, outer) => {
    expect(globsWithin([inner], [inner])).toBe(true);
    if (!globsWithin([inner], [outer])) return;
    const allowed = matcher([outer]);
    expect(PATHS.filter(matcher([inner])).filter((path) => !allowed(path))).toEqual([]);
  });
  fc.assert(property, seeded(7, RUNS));
});

test("any text matches itself and overlaps itself", () => {
  const name = joined(fc.constantFrom(...'ab*?[]{}()!@+|,\\"^$-:\né', "..", "[:alpha:]"), 8, "");
  const property = fc.property(joined(name, 3, "/"), (text) => matcher([text])(text) && globsOverlap([text], [text]));
  fc.assert(property, seeded(8, RUNS));
});

test("the index finds the same pairs as comparing them all", () => {
  const property = fc.property(fc.array(fc.array(glob, { maxLength: 2 }), { maxLength: 8 }), (lists) => {
    const steps = lists.map((writes, id) => ({ id, writes }));
    const all = steps.flatMap((a) =>
      steps.filter((b) => a.id < b.id && globsOverlap(a.writes, b.writes)).map((b) => `${a.id} ${b.id}`),
    );
    expect([...overlappingPairs(steps)].map(([a, b]) => `${a.id} ${b.id}`).sort()).toEqual(all);
  });
  fc.assert(property, seeded(9, 150));
});

test("steps in separate folders are never compared", () => {
  const steps = Array.from({ length: 10_000 }, (_, index) => ({ writes: [`src/m${index}`] }));
  expect(overlappingPairs(steps, 0).next()).toEqual({ done: true, value: true });
  expect(overlappingPairs([...steps, { writes: ["src"] }], 0).next()).toEqual({ done: true, value: false });
});

test("the default covers shared paths that no rule does, and the strictest policy wins", () => {
  const rules = [
    { paths: ["CHANGELOG.md", "docs"], policy: "merge" },
    { paths: ["docs/api"], policy: "error" },
  ];
  const policy = (a, b) => overlapPolicy(a, b, { default: "serialize", rules });
  expect(policy(["a"], ["b"])).toBeUndefined();
  expect(policy(["a", "CHANGELOG.md"], ["b", "CHANGELOG.md"])).toBe("merge");
  expect(policy(["**"], ["docs/guide"])).toBe("merge");
  expect(policy(["a", "CHANGELOG.md"], ["a/x", "CHANGELOG.md"])).toBe("serialize");
  expect(policy(["docs"], ["**"])).toBe("error");
});
