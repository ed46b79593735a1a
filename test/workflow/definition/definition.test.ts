import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import schema from "../../../schemas/workflow.schema.json";
import { FAILURE_KINDS } from "../../../src/model/failure.ts";
import { listWorkflows, loadAddedSteps, loadWorkflow } from "../../../src/service/load/load.ts";
import { parseDuration, writeDuration } from "../../../src/workflow/definition/duration.ts";
import { EVERY_KEY } from "../../support/every-key.ts";
import { seeded } from "../../support/fuzz.ts";
import { project, ROOT } from "../../support/project.ts";

function load(files, name = "w.yaml") {
  const { dir } = project(files, { git: false });
  const loaded = loadWorkflow(name, { cwd: dir });
  return { ...loaded, dir, faults: loaded.diagnostics.map(({ line, column, rule }) => `${line}:${column} ${rule}`) };
}

test("short forms are spelt out, defaults applied, and named files inlined", () => {
  const { workflow, diagnostics, files, dir } = load(EVERY_KEY, "all");
  expect(diagnostics).toEqual([]);
  expect(files.sort()).toEqual(
    Object.keys(EVERY_KEY)
      .map((file) => join(dir, file))
      .sort(),
  );
  expect(workflow).toMatchObject({
    approval: true,
    coalesce: { maxTasks: 5, maxBytes: 100_000 },
    overlap: { default: "serialize", rules: [{ paths: ["CHANGELOG.md"], policy: "merge" }] },
    env: { PYTHON: "3.10" },
    hooks: { beforeRun: { run: "echo hi", timeout: 60_000 }, afterRun: { timeout: 5000 } },
    notify: [{ format: "json", on: ["finished"] }],
    gates: { test: { kind: "command", timeout: 1_800_000, inconclusive: [75] }, review: { kind: "agent" } },
    landing: { maxBatch: 16, fixAttempts: 1, dissolve: { fraction: 0.333, minEvictions: 1, strategy: "full" } },
    closeout: { repair: { rounds: 1 }, effectiveness: "warn" },
    team: {
      agents: { mine: { provider: "command", command: [join(dir, "teams/agent.sh"), "--fast"] } },
      roles: { planner: { agent: ["auto"], access: "read", instructions: "Split the goal.\n\nBe brief." } },
    },
    steps: [
      { plan: { roles: ["builder"], maxTasks: 20, writes: ["**"] } },
      {
        id: "007",
        prompt: "Décris ${{ inputs.goal }}\n文書\n",
        timeout: 600_000,
        retry: { backoff: 500, on: ["gate"] },
      },
      { dependsOn: ["007"], kind: "uses", workflow: { name: "part" } },
      { steps: [{ kind: "ask" }, { run: "true" }] },
    ],
  });
});

test("retry.on takes the engine's kinds of failure", () => {
  expect(schema.definitions.Retry.properties.on.anyOf[0].enum).toEqual([...FAILURE_KINDS]);
});

test("durations read back as they are written", () => {
  expect(["1h30m", "0.5s", "0", "30", "5 minutes"].map(parseDuration)).toEqual([
    5_400_000,
    500,
    0,
    undefined,
    undefined,
  ]);
  fc.assert(
    fc.property(fc.nat(2 ** 31 - 1), (ms) => parseDuration(writeDuration(ms)) === ms),
    { seed: 1 },
  );
});

describe("files as people save them", () => {
  const comparable = ({ workflow, dir }) => JSON.stringify(workflow).replaceAll(dir, "");
  test.each([
    ["a byte order mark", (text) => `\ufeff${text}`],
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["document markers", (text, file) => (file.endsWith(".md") ? text : `---\n${text}---\n`)],
    ["trailing spaces", (text, file) => (file.endsWith(".md") ? text : text.replaceAll("\n", "  \n"))],
  ])("%s makes no difference", (_, save) => {
    const saved = Object.fromEntries(Object.entries(EVERY_KEY).map(([file, text]) => [file, save(text, file)]));
    expect(comparable(load(saved, "all"))).toBe(comparable(load(EVERY_KEY, "all")));
  });

  test.each([
    ["steps:\n\t- id: a\n", /tab/],
    ["steps:\n  - id: a\n \u00a0\u00a0\u00a0run: x\n", /non-breaking/],
    ["steps:\n  - id: a\n    run: “echo a: b”\n", /smart quotes/],
    ["steps:\n  - id: a\n    run: echo a: b\n", /quote the value/],
    ["steps:\n  - { id: a, run: echo ${{ env.A }} }\n", /braces/],
    ["steps:\n  - { id: a, run: echo a, b c }\n", /comma/],
    ["steps:\n  - id: a\n    run: [ -f x ]\n", /quotes/],
    ["steps:\n  - id: a\n    run: x\n    writes: *.md\n", /quote a glob/],
    ["steps:\n  - id: a\n    run: x\n    optional: yes\n", /true or false/],
    ["steps:\n  - id: a\n    run: x\n    needs: []\n", /dependsOn/],
    ["steps: [{ id: a, run: x }]\n---\nsteps: []\n", /more than one/],
    ["steps:\n<<<<<<< HEAD\n  - id: a\n=======\n  - id: b\n>>>>>>> x\n", /conflict/],
    ["", /empty/],
    [Buffer.from("\ufeffsteps: []", "utf16le"), /UTF-8/],
  ])("%j is refused once, with its cause", (text, cause) => {
    const { diagnostics } = load({ "w.yaml": text });
    expect(diagnostics.map(({ message, hint }) => `${message} ${hint}`)).toEqual([expect.stringMatching(cause)]);
  });

  test("names that every object has are nothing special", () => {
    const { faults } = load({
      "w.yaml": `team: { name: t, roles: { __proto__: {} } }
steps:
  - { id: constructor, role: __proto__, prompt: "\${{ inputs.toString }}", gates: valueOf }
  - { id: __proto__, role: constructor, prompt: x }`,
    });
    expect(faults.map((fault) => fault.split(" ")[1])).toEqual(["unknown-input", "unknown-gate", "unknown-role"]);
  });
});

test("whatever is wrong with a workflow, loading ends in diagnostics and not in an exception", () => {
  const { dir, write } = project(EVERY_KEY, { git: false });
  const original = JSON.stringify(parse(EVERY_KEY["workflows/all.yaml"], { merge: true }));
  const odd = fc.constantFrom(null, 0, -1, true, "", "x", "${{", [], [null], [[]], [{}], {}, { id: {} }, { run: null });
  const damage = (value, path, replacement) => {
    const keys = value && typeof value === "object" ? Object.keys(value) : [];
    if (keys.length === 0 || path.length === 0) return replacement;
    const key = keys[path[0] % keys.length];
    value[key] = damage(value[key], path.slice(1), structuredClone(replacement));
    return value;
  };
  const change = fc.tuple(fc.array(fc.nat(500), { minLength: 1, maxLength: 4 }), odd);
  fc.assert(
    fc.property(fc.array(change, { minLength: 1, maxLength: 8 }), (changes) => {
      const damaged = changes.reduce(
        (value, [path, replacement]) => damage(value, path, replacement),
        JSON.parse(original),
      );
      write({ "workflows/damaged.yaml": JSON.stringify(damaged) });
      const { workflow, diagnostics } = loadWorkflow("damaged", { cwd: dir });
      return workflow !== undefined || diagnostics.length > 0;
    }),
    seeded(1, 100),
  );
});

describe("limits", () => {
  const refusal = (files) => load(files).diagnostics.map(({ message }) => message);
  const chain = (depth, width = 1) =>
    Object.fromEntries(
      Array.from({ length: depth + 1 }, (_, level) => {
        const body = level < depth ? { uses: `./${level + 1}.yaml` } : { run: "true" };
        return [
          level ? `${level}.yaml` : "w.yaml",
          { steps: Array.from({ length: width }, (_, id) => ({ id, ...body })) },
        ];
      }),
    );

  test("16 levels of uses are accepted, and 17 are not", () => {
    expect(refusal(chain(16))).toEqual([]);
    expect(refusal(chain(17))).toEqual([expect.stringContaining("limit of 16")]);
  });

  test("includes that multiply are counted without being expanded", () => {
    expect(refusal(chain(15, 10))).toEqual([expect.stringContaining("limit of 50,000")]);
  });

  test("runaway aliases", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
    expect(refusal({ "w.yaml": ["x-0: &a0 [x]", ...levels].join("\n") })).toEqual([expect.stringContaining("alias")]);
  });

  test("a list past the limit of steps is refused before the rest of the file is parsed", () => {
    const text = `steps:\n  - forEach: [${"1,".repeat(51_000)}\n\tnot: [yaml`;
    expect(refusal({ "w.yaml": text })).toEqual([expect.stringContaining("limit of 50,000")]);
  });

  test("deep nesting", () => {
    expect(refusal({ "w.yaml": `x-a: ${"[".repeat(300)}${"]".repeat(300)}` })).toEqual([
      expect.stringContaining("200"),
    ]);
  });

  test("prompt files count toward the 16 MB", () => {
    const steps = ["a", "b"].map((id) => ({ id, role: "r", promptFile: `${id}.md` }));
    const big = "x".repeat(9 * 1024 * 1024);
    expect(refusal({ "w.yaml": { team: { roles: { r: {} } }, steps }, "a.md": big, "b.md": big })).toEqual([
      expect.stringContaining("16 MB"),
    ]);
  });
});

describe("finding a workflow", () => {
  test("the bundled files are found by name, and on the command line by their path, with a word about it", () => {
    const bundled = join(ROOT, "workflows/implement.yaml");
    expect(load({}, "implement")).toMatchObject({ workflow: { file: bundled }, notice: undefined });
    expect(load({}, "workflows/implement.yaml")).toMatchObject({
      workflow: { file: bundled },
      notice: expect.stringContaining("bundled"),
    });
    const using = (team) => load({ "w.yaml": { team, steps: [{ id: "a", role: "planner", prompt: "x" }] } });
    expect(using("default").faults).toEqual([]);
    expect(using("teams/default.yaml").faults).toEqual(["1:7 missing-file"]);
    expect(using("defualt").diagnostics[0].hint).toContain('did you mean "default"?');
  });

  test("a name means the repository's own, from any folder in it", () => {
    const { dir } = project({ "workflows/implement.yml": { steps: [{ id: "a", run: "true" }] }, "src/a.txt": "" });
    const file = join(dir, "workflows/implement.yml");
    expect(loadWorkflow("implement", { cwd: join(dir, "src") }).workflow.file).toBe(file);
    expect(listWorkflows(dir).filter(({ name }) => name === "implement")).toEqual([
      { name: "implement", file, bundled: false },
    ]);
    expect(() => loadWorkflow("implment", { cwd: dir })).toThrow(
      expect.objectContaining({ hint: 'did you mean "implement"?' }),
    );
  });
});

describe("steps added to a run", () => {
  const add = (text) => {
    const { workflow, dir } = load(EVERY_KEY, "all");
    return loadAddedSteps({ file: join(dir, "more.yaml"), text }, workflow, workflow.steps);
  };

  test("may use the run's steps, roles, gates and inputs", () => {
    const step = "{ id: more, role: builder, dependsOn: poll, gates: test, prompt: '${{ steps.plan.output.tasks }}' }";
    for (const text of [`- ${step}`, `steps: [${step}]`]) {
      expect(add(text)).toMatchObject({ steps: [{ id: "more", kind: "agent" }], diagnostics: [] });
    }
  });

  test("are linted against them", () => {
    const { steps, diagnostics } = add("- { id: plan, run: x }\n- { id: b, run: x, dependsOn: pol, timout: 1s }");
    expect(steps).toEqual([]);
    expect(diagnostics.map(({ line, column, rule }) => `${line}:${column} ${rule}`)).toEqual([
      "1:9 duplicate-id",
      "2:31 unknown-dependency",
      "2:36 unknown-key",
    ]);
  });
});
