import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, reader, writer } from "../../support/flow.ts";

test("the deletions and renames in a reply stay within the workspace and the step's scope", async () => {
  const listed = {
    good: [{ rename: "a", to: "deep/b" }, { delete: "folder" }, { delete: "link" }],
    read: [{ delete: "kept" }],
    scope: [{ rename: "kept", to: "mine" }],
    up: [{ delete: "../x" }],
    top: [{ delete: "." }],
    linked: [{ delete: "link/precious" }],
    git: [{ rename: "kept", to: ".git/config2" }],
    taken: [{ rename: "kept", to: "flow.yaml" }],
    missing: [{ delete: "none" }],
    shape: ["kept"],
  };
  const ids = Object.keys(listed);
  const steps = ids.map((id) => (id === "read" ? reader(id) : writer(id, id === "scope" ? { writes: "mine" } : {})));
  steps[0].dependsOn = "read";
  const files = { a: "a", "folder/x": "x", kept: "kept", "../outside/precious": "x" };
  const repo = flow({ retry: { attempts: 1 }, overlap: "merge", maxConcurrency: 10, steps }, { files });
  symlinkSync(join(repo.top, "outside"), join(repo.dir, "link"));
  repo.commit({ "../bin/gemini": '#!/bin/sh\ncat "$OUT/$CREW_STEP"\n' });
  for (const [id, fileOperations] of Object.entries(listed)) {
    const content = JSON.stringify({ results: [{ status: "done", summary: "Done." }], fileOperations });
    const events = [
      { type: "message", role: "assistant", content },
      { type: "result", status: "success" },
    ];
    repo.write({ [`../home/${id}`]: events.map((event) => `${JSON.stringify(event)}\n`).join("") });
  }
  const result = await repo.run();
  expect(Object.fromEntries(ids.map((id) => [id, result.steps[id].error]))).toEqual({
    good: null,
    read: null,
    scope: expect.stringContaining("kept"),
    up: expect.stringContaining("not inside the workspace"),
    top: expect.stringContaining("not inside the workspace"),
    linked: expect.stringContaining("not inside the workspace"),
    git: expect.stringContaining("belongs to git"),
    taken: expect.stringContaining("is taken"),
    missing: expect.stringContaining("no such file"),
    shape: expect.stringContaining("give either"),
  });
  expect(repo.tree(result)).toEqual(["deep/b", "kept"]);
  expect(existsSync(join(repo.top, "outside/precious"))).toBe(true);
  expect(["good", "read"].map((id) => repo.prompts(result, id)[0].includes("fileOperations"))).toEqual([true, false]);
});
