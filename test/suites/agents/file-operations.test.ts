import { expect, test } from "vitest";
import { PROVIDERS } from "./rig.mjs";
import { act, rigged } from "./setup.ts";

test.each(PROVIDERS)(
  "a writer under %s is told how to delete and rename only if its tools cannot",
  async (provider) => {
    const fileOperations = [{ rename: "pages/[id].js", to: "app/(shop)/[id].js" }, { delete: "old one.js" }];
    const reply = JSON.stringify({ results: [{ status: "done", summary: "Moved." }], fileOperations });
    const steps = [{ id: "move", role: "writer", prompt: "Move it." }];
    const workflow = { name: "w", team: { roles: { writer: { access: "write" } } }, steps };
    const files = { "../w.yaml": workflow, "pages/[id].js": "page\n", "old one.js": "old\n" };
    const p = await rigged(files, act({ write: { "index.js": "new\n" } }, reply));
    const { code, json, stderr } = await p.crew(["run", "../w.yaml", "--agent", provider, "--json"]);
    expect(code, stderr).toBe(0);
    expect(p.requests[0].prompt.includes("fileOperations")).toBe(provider !== "codex");
    expect(p.git("ls-tree", "-r", "--name-only", json.branch).split("\n")).toEqual(
      provider === "codex" ? ["index.js", "old one.js", "pages/[id].js"] : ["app/(shop)/[id].js", "index.js"],
    );
  },
);
