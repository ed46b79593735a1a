// A full disk is no step's or gate's fault. An ordinary user cannot mount a small one, so full-disk.cjs stands in.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, waitFor, writer, writes } from "../../support/flow.ts";
import { ROOT } from "../../support/project.ts";

const NODE_OPTIONS = `--require ${join(ROOT, "test/runs/recovery/full-disk.cjs")}`;
/** The first time, it fills the disk and does `then`, saying nothing of why. */
const fills = (folder, then = "exit 1", how = "") =>
  `if mkdir "$OUT/once"; then printf '%s\\n${how}' "${folder}" > "$OUT/full"; ${then}; fi`;
const agent = (script) => ({
  team: {
    agents: { sh: { provider: "command", command: ["sh", "-c", script] } },
    roles: { writer: { access: "write", agent: "sh" } },
  },
  retry: { attempts: 1 },
  steps: [writer("a", { writes: "a" })],
});
const edit = 'if [ -e "$OUT/once" ]; then echo a > a; else echo first > a; fi';
const gated = (run) => ({ gates: { check: { run } }, steps: [writes("a", { gates: ["check"] })] });

test.each([
  ["an agent, in CREW_HOME", agent(`${edit}; ${fills("$CREW_HOME")}`), "first"],
  ["an agent, in its quota", agent(`${edit}; ${fills("$CREW_HOME", "exit 1", "quota")}`), "first"],
  ["an agent that reports success", agent(`${edit}; ${fills("$CREW_HOME", "true")}; echo Done.`), "first"],
  ["a command, on the repository's disk", { steps: [writes("a", { run: `${edit}; ${fills("$REPO")}` })] }, "first"],
  ["set-up, in TMPDIR", { workspace: { setup: fills('$(dirname "$TMPDIR")') }, steps: [writes("a")] }, undefined],
  ["a hook", { hooks: { beforeStep: fills("$TMPDIR") }, steps: [writes("a")] }, undefined],
  [
    "a gate that tidies up",
    gated(fills("$CREW_HOME", `${waitFor("full-seen")}; mv "$OUT/full" "$OUT/was"; exit 1`)),
    "a",
  ],
])("lack of room for %s stops the run, and costs neither an attempt nor an edit", async (_, workflow, kept) => {
  const repo = flow(workflow);
  const env = { NODE_OPTIONS, REPO: repo.dir, TMPDIR: join(repo.home, "tmp") };
  mkdirSync(env.TMPDIR);
  expect(await repo.run([], { env })).toMatchObject({ code: 1, stderr: expect.stringMatching(/no space.*resume/s) });
  const refs = repo.git("for-each-ref", "--format=%(refname)", "refs/crew");
  expect(refs ? repo.show(refs, "a") : undefined).toBe(kept);
  rmSync(join(repo.home, "full"), { force: true });
  const result = await repo.crew(["resume"], { env });
  expect([result.code, result.steps.a.attempts, repo.show(result, "a")]).toEqual([0, 1, "a"]);
});

test("a gate that only speaks of a full disk has failed", async () => {
  const repo = flow(gated("echo 'ENOSPC: No space left on device'; exit 1"));
  const result = await repo.run([], { env: { NODE_OPTIONS } });
  expect([result.code, result.steps.a.failure.kind]).toEqual([1, "gate"]);
});
