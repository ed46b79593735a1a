import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { QUICK } from "../../support/flow.ts";
import { rig } from "../../support/rig.ts";
import { backlog, GOAL, NOTE, TEAM } from "./support.ts";

test("tickets are merged in order and once, also by a clone without the journal, and faults are told", async () => {
  const p = backlog({
    "a-second": "---\ndependsOn: [first.md, old]\n---\nsecond $(touch pwned) ${{ run.id }}\n",
    first: "first",
    urgent: "---\r\npriority: 2\r\n---\r\nurgent\r\n",
    old: "\n---\nclosed: true\n---\nold",
    hen: "---\ndependsOn: egg\n---\nhen",
    egg: "---\ndependsOn: hen\n---\negg",
    typo: "---\ndepends_on: first\n---\ntypo",
    README: "About these files",
  });
  const log = "urgent\nfirst\nsecond $(touch pwned) ${{ run.id }}\n";
  const first = await p.once();
  expect(p.read("log"), first.stderr).toBe(log);
  expect(first).toMatchObject({
    code: 1,
    first: { status: "delivered", note: "merged into main" },
    hen: { status: "blocked", note: expect.stringMatching(/cycle: (hen|egg) → \w+ → \1/) },
    typo: { status: "held", note: expect.stringMatching(/typo.md:2: .*depends_on.*dependsOn/) },
  });
  expect(Object.keys(first)).not.toContain("README");

  p.write({ ".git/crew/backlog/seen.json": "{" });
  expect((await p.steer()).first.status).toBe("delivered");
  rmSync(join(p.dir, ".git/crew"), { recursive: true });
  for (const id of ["hen", "egg", "typo"]) rmSync(join(p.dir, `tickets/${id}.md`));
  expect((await p.steer()).urgent.status).toBe("delivered");
  rmSync(join(p.dir, ".git/crew"), { recursive: true });
  p.write({ "tickets/first.md": "first, edited" });
  expect(await p.once()).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/first: delivered .* edited since/),
    first: { runs: [], outdated: true },
  });
  expect(p.read("log")).toBe(log);
});

test("a service refuses a second, outlives a kill and a stop, and follows a ticket that is closed and opened", async () => {
  const r = rig();
  const steps = [...NOTE.steps, { id: "hold", dependsOn: "note", run: r.command }];
  const p = backlog({ one: "one" }, {}, { "workflows/note.yaml": { ...NOTE, steps } });
  let service = p.start(["serve"]);
  await r.started("hold");
  expect(await p.crew(["serve", "--once"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already serving"),
  });
  await service.kill();

  service = p.start(["serve"]);
  await r.started("hold");
  expect((await service.kill("SIGTERM")).code).toBe(0);

  service = p.start(["serve"]);
  await r.started("hold");
  rmSync(join(p.dir, "tickets/one.md"));
  await service.says("one: closed");
  p.write({ "tickets/one.md": "one" });
  (await r.started("hold")).succeed();
  await service.says("one: delivered");
  expect(p.read("log")).toBe("one\n");
  expect((await p.steer()).one.runs).toHaveLength(1);
});

test("a ticket that keeps failing is parked with its evidence, and people steer the others", async () => {
  const run = "echo ${{ inputs.goal }} >> log; ! grep bad log";
  const p = backlog(
    { bad: "bad", after: "---\ndependsOn: bad\n---\nafter", rest: "rest", gone: "gone", x: "x", y: "y" },
    { deliver: "branch" },
    { "workflows/note.yaml": { inputs: GOAL, steps: [{ id: "note", writes: "log", run, retry: { attempts: 1 } }] } },
  );
  await p.steer("pause", "rest", "x");
  expect(await p.steer("drop", "gone", "y")).toMatchObject({ y: { status: "dropped", actions: ["retry"] } });
  expect(await p.crew(["backlog", "drop", "gon"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"gone"?'),
  });
  const parked = await p.once();
  expect(parked).toMatchObject({
    code: 1,
    bad: { status: "parked", runs: { length: 2 }, evidence: expect.stringContaining("bad") },
    after: { status: "blocked", note: "depends on bad (parked)" },
    rest: { status: "paused", runs: [] },
  });
  expect((await p.crew(["backlog"])).stdout).toContain("crew backlog retry bad");

  p.write({ "tickets/bad.md": "good" });
  const { code, after } = await p.once();
  expect([code, after.status]).toEqual([0, "delivered"]);
  expect(p.git("show", `crew/${after.run}:log`)).toBe("good\nafter");
  expect(existsSync(join(p.dir, "log"))).toBe(false);
});

test("an edit revises finished work, a conflict is mended by the team, and no agent may write tickets", async () => {
  const r = rig();
  const steps = [
    { id: "build", role: "builder", prompt: "${{ inputs.goal }}", retry: { attempts: 2, backoff: "1ms" } },
  ];
  const team = { ...TEAM, agents: { claude: r.agent } };
  const p = backlog({ one: "Paint it blue" }, {}, { "workflows/note.yaml": { inputs: GOAL, team, steps } });
  const service = p.start(["serve", "--once", "--json"]);
  (await r.started("build")).sh("echo more > tickets/more.md; echo Done; exit");
  const build = await r.started("build");
  p.commit({ "tickets/one.md": "Paint it red", colour: "green\n" });
  build.sh("echo blue > colour; echo Done; exit");
  const edit = await r.started("revise-1");
  expect(edit.stdin).toContain("Paint it red");
  edit.sh("echo red > colour; echo Done; exit");
  const merge = await r.started("revise-2");
  expect(merge.stdin).toContain("They conflict in: colour");
  merge.sh("echo red and green > colour; echo Done; exit");
  const { json } = await service.done;
  expect(json.tickets).toMatchObject([{ status: "delivered", note: "merged into main", runs: { length: 1 } }]);
  expect(p.read("colour")).toBe("red and green\n");
});

test("what a reviewer costs when a merge is retested counts for the ticket and the day", async () => {
  const steps = [{ id: "note", writes: "*.txt", run: "touch ${{ inputs.goal }}.txt" }];
  const gates = { review: { role: "planner", prompt: "Is it right?" } };
  const p = backlog(
    { a: "a", b: "b" },
    { maxRuns: 2 },
    {
      "workflows/note.yaml": { inputs: GOAL, team: TEAM, gates, steps, closeout: { gates: "review" } },
      "script.yaml": { steps: { review: { output: { pass: true, findings: "" }, usage: { usd: 1 } } } },
    },
  );
  const { json } = await p.crew(["serve", "--once", "--json", "--script", "script.yaml"]);
  expect([json.today.usd, ...json.tickets.map(({ spent }) => spent.usd).sort()]).toEqual([3, 1, 2]);
});

test("a commit-msg hook knows a ticket's merge by git's own words", async () => {
  const steps = [{ ...NOTE.steps[0], message: "docs: add a note" }];
  const p = backlog({ one: "one" }, {}, { "workflows/note.yaml": { ...NOTE, steps } });
  p.write({ ".git/hooks/commit-msg": `#!/bin/sh\nhead -1 "$1" | grep -qE '^(docs: |Merge branch )'\n` });
  expect(await p.once()).toMatchObject({ code: 0, one: { status: "delivered" } });
  expect(p.git("log", "-1", "--format=%s")).toContain("(one: one)");
});

test("a red base holds the tickets until their branch has moved", async () => {
  const red = { ...NOTE, gates: { test: { run: "test -f mended", baseline: true } }, closeout: { gates: "test" } };
  const p = backlog({ one: "one" }, {}, { "workflows/note.yaml": red });
  expect((await p.once()).one).toMatchObject({ note: expect.stringContaining("a new commit"), runs: { length: 1 } });
  p.commit({ mended: "" });
  expect((await p.once()).one.runs).toHaveLength(2);
});

test("the flags of serve and backlog work or are refused, and a run's notices are told once", async () => {
  const steps = ["planner", "builder"].map((role) => ({ id: role, role, prompt: "${{ inputs.goal }}" }));
  const inputs = { ...GOAL, test: { type: "string", detect: "test" } };
  const workflow = {
    inputs,
    team: TEAM,
    retry: QUICK,
    steps: [...steps, { id: "test", run: "echo ${{ inputs.test }}" }],
  };
  const p = backlog(
    { a: "a", b: "b" },
    {},
    { "workflows/note.yaml": workflow, "script.yaml": { steps: { "*": { summary: "Done" } } }, Makefile: "test:\n" },
  );
  for (const words of [
    ["serve", "--once", "--script", "missing.yaml"],
    ["serve", "--once", "--agent", "a=b=c"],
    ["backlog", "resume", "--all"],
  ])
    expect((await p.crew(words)).code, words.join(" ")).toBe(2);

  const wishes = ["--agent", "planner=codex", "--agent", "builder=pi", "--model", "builder=small"];
  const { a, stderr } = await p.once("--script", "script.yaml", ...wishes);
  expect(JSON.parse(p.read(`.git/crew/runs/${a.run}/run.json`)).options.wishes).toHaveLength(3);
  expect(stderr.match(/Detected `make test`/g)).toHaveLength(1);

  await p.start(["serve"]).says("Serving");
  const other = await p.crew(["backlog", "pause", "--file", "other.yaml"]);
  expect(other).toMatchObject({ code: 2, stderr: expect.stringContaining("is being served") });
});

test("a ticket is built on its dependency's branch as that is now, and waits while it is rejected", async () => {
  const steps = [{ id: "build", role: "builder", prompt: "${{ inputs.goal }}" }];
  const agent = { provider: "command", command: ["sh", "-c", "cat > /dev/null; echo $CREW_STEP >> log; echo Done"] };
  const team = { agents: { agent }, roles: { builder: { agent: "agent", access: "write" } } };
  const p = backlog({ one: "one" }, { deliver: "branch" }, { "workflows/note.yaml": { inputs: GOAL, team, steps } });
  const { run } = (await p.once()).one;
  await p.crew(["revise", run, "Once more"]);
  await p.crew(["reject", run, "--reason", "Not so"]);
  p.write({ "tickets/two.md": "---\ndependsOn: one\n---\ntwo" });
  const blocked = await p.once();
  expect(blocked.two).toMatchObject({ status: "blocked", note: "depends on one, and its run was rejected: Not so" });
  await p.crew(["reject", run, "--lift"]);
  const { two, stderr } = await p.once();
  expect(p.git("show", `crew/${two.run}:log`)).toBe("build\nrevise-1\nbuild");
  expect(stderr).not.toContain("--include-dirty");
});

test("crew clean keeps a merged run until its ticket is delivered", async () => {
  const note = { ...NOTE, steps: [{ ...NOTE.steps[0], approval: true }] };
  const p = backlog({ one: "one" }, {}, { "workflows/note.yaml": note });
  const { run } = (await p.once()).one;
  for (const command of ["approve-plan", "merge"]) expect((await p.crew([command, run])).code).toBe(0);
  const isKept = async () => {
    await p.crew(["clean", "--yes"]);
    return existsSync(join(p.dir, ".git/crew/runs", run));
  };
  expect([await isKept(), (await p.once()).one.status, await isKept()]).toEqual([true, "delivered", false]);
});

test("a ticket that changes nothing hands on its dependency's work, and its rejection", async () => {
  const run = "[ ${{ inputs.goal }} = idle ] || echo ${{ inputs.goal }} >> log";
  const after = (id, text) => `---\ndependsOn: ${id}\n---\n${text}`;
  const p = backlog(
    { a: "a", b: after("a", "idle"), c: after("b", "c") },
    { deliver: "branch" },
    { "workflows/note.yaml": { ...NOTE, steps: [{ ...NOTE.steps[0], run }] } },
  );
  const { a, c } = await p.once();
  expect(p.git("show", `crew/${c.run}:log`)).toBe("a\nc");
  await p.crew(["reject", a.run]);
  p.write({ "tickets/d.md": after("c", "d") });
  expect((await p.once()).d).toMatchObject({ status: "blocked", note: "depends on a, and its run was rejected" });

  expect((await p.crew(["merge", c.run, "--strategy", "merge"])).code).toBe(0);
  expect((await p.once()).d.status).toBe("delivered");
});
