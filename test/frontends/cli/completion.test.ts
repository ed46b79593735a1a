import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { answerFor } from "../../../src/frontends/cli/completion/shells.ts";
import { typedWords } from "../../../src/frontends/cli/completion/words.ts";
import { project } from "../../support/project.ts";

const ODD = "a b:c $(echo x) 'q' \"d\" !1 `echo e` \\";

test("commands, flags, choices, workflows, inputs, runs and steps are offered where they belong", async () => {
  const steps = [{ id: "each", forEach: ["one", "two words"], run: "true" }];
  const workflow = { workspace: { isolation: "none" }, inputs: { size: { default: "s" } }, steps };
  const { crew } = project({ "workflows/mine.yaml": workflow }, { git: false });
  const offered = async (line) => {
    const { stdout, stderr } = await crew(["completion", "fish", `--line=${line}`]);
    expect(stderr).toBe("");
    return stdout.split("\n").flatMap((each) => each.split("\t")[0] || []);
  };
  const { run } = (await crew(["run", "mine", "--json"])).json;
  const cases = {
    "crew ap": ["words", "approve-plan"],
    "X=1 crew run --inc": ["words", "--include-dirty"],
    "crew lint --format=s": ["words", "--format=sarif"],
    "crew run --concurrency 2 min": ["files", "mine"],
    "crew run mine -i ": ["words", "size="],
    "crew run mine --script ": ["files"],
    "crew status ": ["words", run],
    "crew logs each/o": ["words", "each/one"],
    [`crew retry ${run} 'each/two w`]: ["words", "each/two words"],
    "crew retry no-such-run ": ["words"],
  };
  expect(await Promise.all(Object.keys(cases).map(offered))).toEqual(Object.values(cases));
});

test.each(["", "'", '"'])("what bash is given to insert after %j reads back as the id", (quote) => {
  const completion = { candidates: [{ value: ODD, about: "" }], files: false };
  const [, inserted] = answerFor("bash", completion, `crew logs ${quote}a`, "a").split("\n");
  expect(execFileSync("sh", ["-c", `printf '<%s>' ${inserted}`], { encoding: "utf8" })).toBe(`<${ODD}>`);
  expect(typedWords(inserted).words).toEqual([ODD]);
});
