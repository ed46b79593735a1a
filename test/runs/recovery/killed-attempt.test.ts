import { expect, test } from "vitest";
import { flow, writer } from "../../support/flow.ts";
import { rig } from "../../support/rig.ts";

test("a killed attempt's edits can be read, and a message that no attempt read is named", async () => {
  const r = rig();
  const team = { agents: { own: r.agent }, roles: { writer: { agent: "own", access: "write" } } };
  const repo = flow({ team, steps: [writer("a")] });
  const first = repo.start(["run", "flow.yaml"]);
  repo.write({ half: "done\n" }, (await r.started("a")).cwd);
  await first.kill();
  expect((await repo.crew(["diff", "a"])).doc).toMatchObject({ landed: false, files: [{ path: "half" }] });

  const second = repo.crew(["resume"]);
  const attempt = await r.started("a");
  expect((await repo.crew(["send", "a", "Use tabs"])).stderr).toContain("The one under way will not");
  attempt.sh("echo a > a; echo ok; exit 0");
  expect((await second).doc.notices).toEqual([expect.stringContaining("a finished without reading your message")]);
});
