import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";

test("expressions keep their types, are null where nothing is, and are rendered once", async () => {
  const outputs = {
    typed: "${{ inputs.object }}",
    nulls: ["${{ inputs.absent.a.b }}", "${{ env.UNSET }}", "${{ steps.skipped.output.a }}"],
    literal: "$${{ inputs.text }}",
    once: "${{ inputs.text }}",
    step: "[${{ steps.padded.summary }}] ${{ steps.padded.status }}",
    run: "${{ run.id }} ${{ run.base }} ${{ run.branch }}",
    env: "${{ env.OUTER }} ${{ env.BOTH }}",
  };
  const inputs = { object: { default: { a: [1] } }, absent: { type: "object" }, text: { type: "string" } };
  const steps = [
    { id: "skipped", when: false, run: "true", output: { type: "object" } },
    { id: "padded", run: "cat; printf ' \\n a  b \\n\\n'; echo noise >&2" },
    { id: "word", dependsOn: "padded", run: "printf '[%s]' x${{ steps.padded.output }}y" },
    { id: "keys", forEach: [{ n: 1 }, { id: "named" }, "text", 7], run: "true" },
    { id: "bare", forEach: "only", run: "true" },
  ];
  const env = { OUTER: "crew", BOTH: "crew" };
  const repo = flow({ inputs, env: { BOTH: "workflow" }, outputs, steps });
  const { doc, steps: seen } = await repo.run(["-i", "text=${{ env.HOME }}"], { env });
  expect(doc.outputs).toEqual({
    typed: { a: [1] },
    nulls: [null, null, null],
    literal: "${{ inputs.text }}",
    once: "${{ env.HOME }}",
    step: "[a  b] done",
    run: `${doc.run} ${doc.base} crew/${doc.run}`,
    env: "crew workflow",
  });
  expect(seen.word.output).toBe("[xa  by]");
  expect(Object.keys(seen).filter((id) => id.includes("/"))).toEqual([
    ...["0", "named", "text", "7"].map((key) => `keys/${key}`),
    "bare/only",
  ]);
});
