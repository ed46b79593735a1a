import { expect, test } from "vitest";
import { IN_PLACE, shell } from "../../support/calls.ts";
import { flow, reader } from "../../support/flow.ts";
import { simulate } from "../../support/simulate.ts";
import { command, team } from "../../support/simulated-steps.ts";

test("an include's landing, changed and effectiveness are its own", () => {
  const writer = { id: "w", role: "writer", prompt: "Do", writes: "w" };
  const including = (more, behaviour) => {
    const uses = { name: "part", steps: [writer], ...more };
    return simulate({ team, steps: [command("docs"), { id: "p", uses }] }, behaviour).view.steps;
  };
  const landing = { gates: { suite: "true" }, landing: { gates: "suite", fixAttempts: 3 } };
  expect(including(landing, { gate: (steps) => !steps.includes("p/w") })[2].attempts).toBe(4);
  expect(including({ closeout: { changed: "docs" } })[1].error).toContain("nothing that matches docs");
  const mute = { closeout: { effectiveness: "fail" }, steps: [{ id: "r", role: "reader", prompt: "Say" }] };
  expect(including(mute, { attempt: () => ({ output: "" }) })[1].error).toContain("its answer was empty");
});

test("agent, env and cwd reach every kind of child, and an include's paths start at its own file", async () => {
  const tasks = [{ id: "t", role: "reader", prompt: "Do", writes: [], dependsOn: [] }];
  const plan = JSON.stringify({ results: [{ status: "done", summary: "Planned", output: { tasks } }] });
  const other = shell(`if [ "$CREW_STEP" = plan ]; then echo '${plan}'; else echo "$X \${PWD##*/}"; fi`);
  const team = { agents: { own: shell("exit 1"), other }, roles: { reader: { agent: "own" } } };
  const set = { agent: "other", env: { X: "x" }, cwd: "sub" };
  const steps = [
    { id: "list", ...set, steps: [reader("t")] },
    { id: "uses", ...set, uses: "./parts/part.yaml" },
    reader("each", { ...set, forEach: ["t"] }),
    reader("plan", { ...set, plan: { roles: "reader" } }),
  ];
  const part = "x-task: &task { role: reader, promptFile: task.md, x-note: 1 }\nsteps: [{ id: t, <<: *task }]";
  const files = { "sub/keep": "", "parts/part.yaml": part, "parts/task.md": "Do" };
  const result = await flow({ ...IN_PLACE, team, steps }, { files }).run();
  expect(steps.map(({ id }) => result.steps[`${id}/t`].output)).toEqual(Array(4).fill("x sub"));
});
