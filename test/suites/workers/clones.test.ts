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

test.concurrent("commits in a submodule travel to the run and on to other workers", async (t) => {
  const steps = [
    { id: "a", run: "echo a > lib/a", writes: ["lib/a"] },
    { id: "b", run: "echo b > lib/b", writes: ["lib/b"] },
    { id: "wait", ask: "Go on?", dependsOn: ["a", "b"] },
    { id: "c", run: "cat lib/a lib/b > lib/c", writes: ["lib/c"], dependsOn: ["wait"] },
  ];
  const rig = await rigFor(t, { steps });
  addSubmodule(rig);
  const one = await rig.worker("one", { concurrency: 2 });
  rig.gitIn(one.dir, ...SUBMODULE, "update", "--init");
  t.expect((await rig.run().done).code).toBe(3);
  await one.kill("SIGTERM");
  const two = await rig.worker("two");
  rig.gitIn(two.dir, ...SUBMODULE, "update", "--init");
  t.expect((await rig.crew(["answer", "wait", "yes"])).code).toBe(0);
  t.expect((await rig.crew(["merge"])).code).toBe(0);
  rig.git("submodule", "update");
  t.expect([rig.read("lib/c"), rig.remoteRefs()]).toEqual(["a\nb\n", ["refs/heads/main"]]);
});

test.concurrent("a worker whose own ignore rules could drop a file does no job", async (t) => {
  const rig = await rigFor(t, { steps: [{ id: "a", run: "touch a notes.txt", writes: ["**"] }] });
  rig.write({ ".git/info/exclude": "*.shared" });
  const worker = await rig.worker("one");
  rig.write({ ".git/info/exclude": "# Mine\n*.shared\n*.txt\n" }, worker.dir);
  const { code, stderr } = await rig.run().done;
  t.expect([code, stderr]).toEqual([1, t.expect.stringContaining('has the ignore rule "*.txt"')]);
  rig.write({ ".git/info/exclude": "# Mine\n*.shared\n" }, worker.dir);
  const { head } = (await rig.crew(["retry", "--json"])).json;
  t.expect(rig.git("ls-tree", "--name-only", head)).toContain("notes.txt");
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

test.concurrent("what a gate mends on a worker reaches the run", async (t) => {
  const steps = [{ id: "a", run: "echo bad > a", writes: ["a"], gates: ["fix"] }];
  const rig = await rigFor(t, { gates: { fix: "echo good > a" }, steps });
  const worker = await rig.worker("one");
  const { head, steps: done } = (await rig.run().done).json;
  t.expect([rig.git("show", `${head}:a`), rig.git("show", `${done[0].ref}:a`)]).toEqual(["good", "good"]);
  await worker.kill("SIGTERM");
  t.expect(rig.gitIn(worker.dir, "for-each-ref", "refs/crew", "refs/crew-worker")).toBe("");
});
