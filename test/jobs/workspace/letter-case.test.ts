import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";
import { rig } from "./rig.ts";

const FILES = { "Readme.md": "r", "Src/a": "a", "Src/Deep/b": "b" };
const RENAME = "mv Readme.md x; mv x README.md; mv Src x; mv x src";

test("a rename that changes only the case lands and merges, whatever core.ignorecase says", async () => {
  const repo = flow({ steps: [{ id: "a", run: RENAME, writes: "**" }] }, { files: FILES });
  repo.git("config", "core.ignorecase", "true");
  expect(repo.tree(await repo.run())).toEqual(["README.md", "src/Deep/b", "src/a"]);
  expect((await repo.crew(["merge"])).code).toBe(0);
  expect(repo.read("README.md")).toBe("r");
});

test("it is found where the file system ignores case", async () => {
  const { step } = await rig(FILES);
  // crew tells such a file system by finding its index under this name too.
  const { changes } = await step(`test -e ../../INDEX || touch ../../INDEX; ${RENAME}`);
  const added = ["README.md", "src/Deep/b", "src/a"].map((path) => `added ${path}`);
  expect(changes.sort()).toEqual([...added, ...["Readme.md", "Src/Deep/b", "Src/a"].map((path) => `deleted ${path}`)]);
  expect((await step("true")).changes).toEqual([]);
});

test("there, two files that are one on disk are no step's change until it touches them", async () => {
  const { lease, sh } = await rig({ "MARK.h": "upper", "mark.h": "lower" });
  const held = await lease();
  const untouched = await held.snapshot();
  // As if the checkout had written one over the other, before the step began.
  sh("test -e ../../INDEX || touch ../../INDEX; printf lower > MARK.h; touch ../../state.json", held.dir);
  expect(await held.snapshot()).toBe(untouched);
  sh("touch -t 200001010000 ../../state.json; echo edit >> MARK.h", held.dir);
  expect(await held.snapshot()).not.toBe(untouched);
  held.release();
});
