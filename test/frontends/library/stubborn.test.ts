import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../../support/project.ts";

const { registerProvider, run } = createRequire(`${ROOT}/`)("crew");

test("a provider that ignores its signal keeps its checkout until it returns, and its late edits never land", async () => {
  const team = { agents: { own: { provider: "stubborn" } }, roles: { doer: { agent: "own", access: "write" } } };
  const repo = project({ "w.yaml": { team, steps: [{ id: "a", role: "doer", prompt: "Do it" }] } });
  const options = { cwd: repo.dir, env: repo.env };
  const stop = new AbortController();
  const folders = [];
  let giveUp;
  const stuck = new Promise((_, reject) => {
    giveUp = () => reject(new Error("late"));
  });
  registerProvider("stubborn", ({ cwd }) => {
    folders.push(cwd);
    if (folders.length === 1) {
      stop.abort();
      return stuck;
    }
    if (folders.length === 2) writeFileSync(join(folders[0], "late"), "");
    writeFileSync(join(cwd, "own"), "");
    return "Done.";
  });
  const landed = async () => {
    const { base, head } = await (await run("w.yaml", options)).result;
    return repo.git("diff", "--name-only", base, head);
  };

  expect((await (await run("w.yaml", { ...options, signal: stop.signal })).result).status).toBe("cancelled");
  expect(await landed()).toBe("own");
  giveUp();
  expect(await Promise.all([landed(), landed()])).toEqual(["own", "own"]);
  expect(folders[1]).not.toBe(folders[0]);
});
