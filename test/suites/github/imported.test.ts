import { join } from "node:path";
import { expect, test } from "vitest";
import { prepared, RUN } from "./flow.ts";

test("crew pr pushes a run that ended elsewhere only when its gates pass here, or on trust", async (context) => {
  const workflow = { gates: { there: 'test -z "$RED"' } };
  const { crew, hub, git, top, bare, remote } = await prepared(context, { workflow });
  const { branch, head } = (await crew(RUN)).json;
  const file = join(top, "run.crew");
  await crew(["export", "--output", file]);
  const imported = async (name) => {
    const cwd = join(top, name);
    git("clone", "-q", bare, cwd);
    await crew(["import", file], { cwd });
    return (flags, env) => crew(["pr", ...flags], { cwd, env });
  };

  const pr = await imported("second");
  for (const flags of [[], ["--watch"]]) expect((await pr(flags, { RED: "1" })).code).toBe(4);
  expect([hub.pulls, remote("branch", "--list", branch)]).toEqual([[], ""]);
  expect((await pr([])).code).toBe(0);
  expect(remote("rev-parse", branch)).toBe(head);

  const trusted = await (await imported("third"))(["--trust-import"], { RED: "1" });
  expect([trusted.code, trusted.stderr.includes("Running gate")]).toEqual([0, false]);
});
