import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

const team = { roles: { builder: { access: "write" }, planner: { access: "read" } } };
const run = (id, more = {}) => ({ id, run: "touch ran", ...more });
const build = (id, more = {}) => ({ id, role: "builder", prompt: "Build.", ...more });

function plan(workflow, flags = ["--json"], files = {}) {
  const { crew } = project({ "w.yaml": { name: "w", team, ...workflow }, ...files }, { git: false });
  return crew(["plan", "w.yaml", ...flags]);
}

const site = {
  overlap: { rules: [{ paths: ["CHANGELOG.md"], policy: "merge" }] },
  steps: [
    run("setup"),
    build("api", { dependsOn: "setup", writes: ["src/api", "CHANGELOG.md"] }),
    build("ui", { dependsOn: "setup", writes: ["src/ui", "CHANGELOG.md"] }),
    build("types", { writes: "src/ui/*.d.ts" }),
    build("tidy", { dependsOn: ["api", "ui", "types"] }),
  ],
};

test("waves, the critical path, and overlaps that nothing orders", async () => {
  const { json } = await plan(site, ["--format", "json"]);
  expect(json).toMatchObject({
    waves: [["setup", "types"], ["api", "ui"], ["tidy"]],
    criticalPath: ["setup", "api", "tidy"],
    overlaps: [
      { steps: ["api", "ui"], policy: "merge" },
      { steps: ["ui", "types"], policy: "serialize" },
    ],
    overlapsComplete: true,
    groups: [],
  });
  const { stdout } = await plan(site, []);
  expect(stdout).toContain("Wave 3\n  tidy   builder; writes **");
  expect(stdout).toContain("setup → api → tidy");
  expect(stdout).toContain("ui and types: serialize");
});

test("forEach, nested steps and includes expand, and a dependent waits for every child", async () => {
  const part = {
    name: "part",
    inputs: { dir: { type: "string", required: true } },
    steps: [build("edit", { writes: "${{ inputs.dir }}/**" }), run("check", { dependsOn: "edit" })],
  };
  const steps = [
    {
      id: "each",
      forEach: ["a", "b", "c"],
      when: "item != 'c'",
      uses: "./part.yaml",
      with: { dir: "pkg/${{ item }}" },
    },
    { id: "after", dependsOn: "each", steps: [run("one"), run("two")] },
  ];
  const { json } = await plan({ steps }, ["--json"], { "part.yaml": part });
  expect(json.waves).toEqual([
    ["each/a/edit", "each/b/edit"],
    ["each/a/check", "each/b/check"],
    ["after/one", "after/two"],
  ]);
  expect(json.steps).toContainEqual(
    expect.objectContaining({ id: "each/b/edit", parent: "each/b", writes: ["pkg/b/**"] }),
  );
  expect(json.steps).toContainEqual(expect.objectContaining({ id: "each/c", skipped: true }));
});

test("what depends on a missing input, the environment or a step is marked, not guessed", async () => {
  const workflow = {
    inputs: { files: { type: "list", required: true } },
    steps: [
      { id: "think", role: "planner", prompt: "Plan.", plan: { roles: ["builder"] } },
      run("each", { forEach: "${{ inputs.files }}" }),
      run("maybe", { dependsOn: "think", when: "steps.think.status == 'done'", writes: "${{ env.HOME }}" }),
    ],
  };
  const { json } = await plan(workflow);
  expect(json.steps.map(({ atRunTime }) => atRunTime)).toEqual([["plan"], ["forEach"], ["when", "writes"]]);
  expect((await plan(workflow, ["--json", "-i", "files=a", "-i", "files=b"])).json.waves[0]).toEqual([
    "think",
    "each/a",
    "each/b",
  ]);
  expect(await plan(workflow, ["-i", "files=a,a"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/step "each".*two items/),
  });
});

test("a writer takes the writes of the step around it, and a bad glob from an input is refused", async () => {
  const workflow = {
    inputs: { dir: { default: "docs" } },
    steps: [{ id: "outer", writes: "${{ inputs.dir }}", steps: [build("edit")] }, build("other", { writes: "src" })],
  };
  const { json } = await plan(workflow);
  expect([json.steps[1].writes, json.overlaps]).toEqual([["docs"], []]);
  expect(await plan(workflow, ["-i", "dir=../x"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("leave the repository"),
  });
});

test("groups are sized to keep the slots busy", async () => {
  const sizes = async (count, more, ...flags) => {
    const each = build("each", { forEach: [...Array(count).keys()], writes: "f${{ item }}", ...more });
    const { json } = await plan({ coalesce: { maxTasks: 5 }, steps: [each] }, ["--json", ...flags]);
    return json.groups.map((group) => group.length);
  };
  const cases = [
    sizes(20),
    sizes(4),
    sizes(4, {}, "--concurrency", "2"),
    sizes(20, { coalesce: false }),
    sizes(20, { writes: "same" }),
  ];
  expect(await Promise.all(cases)).toEqual([[5, 5, 5, 5], [], [2, 2], [], []]);
});

test("ids stay text in every format", async () => {
  const steps = [run("end", { forEach: ['"]; <b>\\\n\u001b[2J'] }), run("last", { dependsOn: "end" })];
  const [mermaid, dot, text] = await Promise.all(
    ["mermaid", "dot", "text"].map((format) => plan({ steps }, ["--format", format])),
  );
  expect(mermaid.stdout).toContain('s1["end/#34;#93;; #60;b#62;#92; #92;u001b#91;2J<br/>run"]');
  expect(mermaid.stdout).toContain("s0 --> s2");
  expect(dot.stdout).toContain(String.raw`s1 [label="end/\"]; <b>\\ \\u001b[2J\nrun"];`);
  expect(dot.stdout).toContain("s0 -> s2 [ltail=cluster_s0];");
  expect(text.stdout).toContain(String.raw`\u001b[2J`);
});

test("a flood of overlaps is cut short, and says so", async () => {
  const { json } = await plan({ steps: [build("each", { forEach: [...Array(3000).keys()] })] });
  expect([json.overlaps.length, json.overlapsComplete]).toEqual([1000, false]);
});

test("inputs that expand past the limit of steps are refused", async () => {
  const each = { forEach: "${{ inputs.items }}" };
  const workflow = {
    inputs: { items: { type: "list", required: true } },
    steps: [{ id: "a", ...each, steps: [run("b", each)] }],
  };
  const result = await plan(workflow, ["-i", `items=${[...Array(300).keys()]}`]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("50,000") });
});
