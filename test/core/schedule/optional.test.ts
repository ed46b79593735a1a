import { expect, test } from "vitest";
import { simulate, stepsIn } from "../../support/simulate.ts";
import { command } from "../../support/simulated-steps.ts";

test("an optional parent that failed its checks is excused only if nothing of it landed", () => {
  const part = (writes) => ({
    name: "part",
    gates: { suite: "false" },
    closeout: { gates: "suite" },
    steps: [{ id: "w", run: "true", writes }],
  });
  const statusWith = (step) =>
    simulate({ gates: { own: "false" }, steps: [{ id: "p", optional: true, ...step }] }, { gate: () => false }).view
      .status;
  expect(statusWith({ uses: part("w") })).toBe("unmet");
  expect(statusWith({ uses: part(undefined) })).toBe("succeeded");
  expect(statusWith({ gates: "own", steps: part(undefined).steps })).toBe("succeeded");
});

test("a step that is retried with its optional dependency waits for it again", () => {
  const steps = [command("b", { dependsOn: "a" }), command("a", { optional: true })];
  const attempt = ({ id, turn }, { checkout }) =>
    (id === "a" ? turn === 1 : !stepsIn(checkout.revision.tree).includes("a")) && { kind: "crash" };
  expect(simulate({ steps }, { attempt }).ask({ kind: "retry" }).statuses).toEqual({ a: "done", b: "done" });
});
