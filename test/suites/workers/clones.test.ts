// A worker's clone differs from the run's, and the result must not.
import { join } from "node:path";
import { test } from "vitest";
import { rigFor, succeeded } from "./support.ts";

const SUBMODULE = ["-c", "protocol.file.allow=always", "submodule"];

function addSubmodule(rig) {
  rig.gitIn(rig.top, "clone", "-q", rig.remote, "lib");
  rig.git(...SUBMODULE, "add", join(rig.top, "lib"), "lib");
  rig.commit({});
  rig.git("push", "origin", "main");
}

test.concurrent("no gate passes on a submodule that the worker has left empty", async (t) => {
  const gates = { clean: "! grep -r BAD lib" };
  const steps = [{ id: "a", run: "true" }];
  const rig = await rigFor(t, { gates, steps, closeout: { gates: "clean" } }, { "code.txt": "BAD" });
  addSubmodule(rig);
  const worker = await rig.worker("one");
  const { code, stderr } = await rig.run().done;
  t.expect([code, stderr]).toEqual([1, t.expect.stringContaining("on worker one, its clone lacks the submodule lib")]);
  rig.gitIn(worker.dir, ...SUBMODULE, "update", "--init");
  t.expect((await rig.crew(["retry", "--json"])).json).toMatchObject({ status: "unmet" });
});

test.concurrent("a merge waits for a submodule's commit that is still on the worker", async (t) => {
  const rig = await rigFor(t, { steps: [{ id: "a", run: "echo edit > lib/new", writes: ["lib/**"] }] });
  addSubmodule(rig);
  const worker = await rig.worker("one");
  rig.gitIn(worker.dir, ...SUBMODULE, "update", "--init");
  const { base, head } = await succeeded(rig.run());
  t.expect((await rig.crew(["merge"])).stderr).toContain("your copy of the submodule lib lacks commit");
  t.expect(rig.git("rev-parse", "main")).toBe(base);
  rig.gitIn(join(worker.dir, "lib"), "push", "origin", `${rig.git("rev-parse", `${head}:lib`)}:refs/heads/edits`);
  rig.gitIn(join(rig.dir, "lib"), "fetch");
  t.expect((await rig.crew(["merge"])).code).toBe(0);
});

test.concurrent("what lands follows the ignore rules and bears the name of the run's user, not the worker's", async (t) => {
  const rig = await rigFor(t, { steps: [{ id: "a", run: "touch notes.txt a.mine a.local", writes: ["**"] }] });
  rig.write({ ".git/info/exclude": "*.mine", [join(rig.home, ".config/git/ignore")]: "*.local" });
  rig.write({ "elsewhere/.config/git/ignore": "notes.txt" }, rig.top);
  rig.git("config", "user.name", "Ann");
  rig.git("config", "user.email", "ann@example.com");
  await rig.worker("one", { env: { HOME: join(rig.top, "elsewhere") } });
  const { head } = await succeeded(rig.run());
  t.expect(rig.git("ls-tree", "--name-only", head)).toBe("notes.txt\nw.yaml");
  t.expect(rig.git("log", "-1", "--format=%an %ae", head)).toBe("Ann ann@example.com");
});
