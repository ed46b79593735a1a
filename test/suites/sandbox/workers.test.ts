import { expect, onTestFinished, test } from "vitest";
import { installed } from "../../support/sandbox.mjs";
import { cluster } from "../workers/rig.mjs";

test("a worker confines its jobs by its own variables, at its clone's path", async () => {
  const c = await cluster({
    "check.sh": '#!/bin/sh\nrm -f "$HOME/notes"; git log -1 --format=%s > "$BOARD/gate"; pwd >> "$BOARD/gate"',
    "w.yaml": {
      name: "w",
      gates: { check: { run: '"$CREW_WORKFLOW_DIR/check.sh"', sandbox: { network: false } } },
      steps: [
        { id: "a", run: "echo a" },
        { id: "b", dependsOn: "a", run: "cp ${{ steps.a.file }} b", writes: "b", message: "Add b", gates: "check" },
      ],
    },
  });
  onTestFinished(c.close);
  c.write({ "../home/notes": "mine", "../bin/bwrap": `#!/bin/sh\nexec ${installed("bwrap")} "$@"` });
  const worker = await c.worker("one", { env: { CREW_SANDBOX: "require", CREW_SANDBOX_WRITE: c.env.BOARD } });
  const { code, json } = await c.run().done;
  expect([code, json.confined], JSON.stringify(json.goal)).toEqual([0, true]);
  expect([c.read("../home/notes"), c.read("../board/gate")]).toEqual(["mine", `Add b\n${worker.dir}\n`]);
});
