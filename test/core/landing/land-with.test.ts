import fc from "fast-check";
import { expect, test } from "vitest";
import { HolderIndex } from "../../../src/core/state/holders.ts";
import { globsOverlap } from "../../../src/workflow/graph/glob.ts";
import { seeded } from "../../support/fuzz.ts";
import { simulate, stepsIn } from "../../support/simulate.ts";
import { command } from "../../support/simulated-steps.ts";

const holding = (...writes) => ({ progress: { claim: { writes } } });
const write = (id, more = {}) => ({ id, run: "true", writes: id, ...more });

test("a holder is near every claim that overlaps its own", () => {
  const name = fc.constantFrom("a", "ab", "b.md", "a*", "*", "**", "{a,b/a}", "[ab]");
  const glob = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const property = fc.property(glob, glob, (held, wanted) => {
    const holders = new HolderIndex();
    holders.add(holding(held));
    return !globsOverlap([held], [wanted]) || [...holders.near({ writes: [wanted] })].length > 0;
  });
  fc.assert(property, seeded(1, 1000));
});

test("holders of other files in the same folder are not looked at", () => {
  const holders = new HolderIndex();
  for (const name of ["a", "b", "c"]) holders.add(holding(`src/${name}.ts`));
  expect([...holders.near({ writes: ["src/b.ts"] })]).toEqual([holding("src/b.ts")]);
});

test.each(["g", "${{ 'g' }}"])("a member that names its group as %s counts before it is opened", (landWith) => {
  const steps = [write("a", { landWith: "g" }), write("first"), write("b", { landWith, dependsOn: "first" })];
  const landings = simulate({ steps }).events.flatMap((event) => (event.type === "landed" ? [event.steps] : []));
  expect(landings).toEqual([["first"], ["a", "b"]]);
  const { statuses } = simulate({ steps }, { attempt: ({ id }) => id === "first" && { kind: "crash" } });
  expect(statuses).toEqual({ a: "blocked", first: "deadlettered", b: "blocked" });
});

test("a workflow with a landWith group can be included twice in a row", () => {
  const uses = { name: "part", steps: [command("a", { landWith: "g" }), command("b", { landWith: "g" })] };
  const steps = [
    { id: "one", uses },
    { id: "two", uses, dependsOn: "one" },
  ];
  expect(simulate({ steps }).view.status).toBe("succeeded");
});

test("retrying what held up one member of a group lands the whole group", () => {
  const steps = [
    command("cause"),
    command("a", { landWith: "g" }),
    command("b", { landWith: "g", dependsOn: "cause" }),
  ];
  const failed = simulate({ steps }, { attempt: ({ id, turn }) => id === "cause" && turn === 1 && { kind: "crash" } });
  expect(stepsIn(failed.ask({ kind: "retry", step: "cause" }).state.head.tree)).toEqual(["a", "b", "cause"]);
});
