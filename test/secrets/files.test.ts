import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findSecrets } from "../../src/secrets/secrets.ts";
import { flow, writer } from "../support/flow.ts";
import { until } from "../support/rig.ts";

const TOKEN = "dummy-7f3a9c1e5b";
const COPIED = "copied-4d2b8e6a";

/** The text of every file below the folders. */
const textIn = (...folders) =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath ?? entry.path, entry.name), "latin1"))
    .join("\n");

test("a secret that a step writes reaches no ref, and the rest of its work is kept", async () => {
  const script = {
    plain: { run: 'printf "work \\377\\0 $API_TOKEN" > "a b"' },
    encoded: { run: 'echo "user:$API_TOKEN" | base64 > b' },
    honest: { write: { c: "postgres example-key-123" } },
  };
  const steps = [
    ...Object.keys(script).map((id) => writer(id, { env: { API_TOKEN: "${{ env.API_TOKEN }}" } })),
    { id: "careless", run: "env > e", writes: "**" },
    { id: "meant", run: "echo $API_TOKEN | cut -c1-99 > f", writes: "f" },
  ];
  const repo = flow({ retry: { attempts: 1 }, overlap: "merge", steps }, { script, files: { doc: "example-key-123" } });
  const env = { API_TOKEN: TOKEN, DB_PASSWORD: "postgres", OTHER_KEY: "example-key-123" };
  const result = await repo.run([], { env });
  const failed = { plain: "deadlettered", encoded: "deadlettered", careless: "deadlettered" };
  expect(result.statuses).toEqual({ ...failed, honest: "done", meant: "done" });
  expect(JSON.stringify(result.steps.plain.error)).toContain("a b (API_TOKEN)");
  expect(repo.show(result.steps.plain.ref, "a b")).toBe("work \ufffd\0 ***");
  const history = repo.git("log", "--all", "-p", "--text", "--", ":!f");
  expect(findSecrets({ API_TOKEN: TOKEN }, []).foundIn(history)).toBeUndefined();
  expect(textIn(join(repo.dir, ".git/crew"), join(repo.top, "tmp"))).not.toContain(TOKEN);
});

test("a refused file does not lie about in its workspace", async () => {
  const repo = flow({ steps: [{ id: "careless", run: "env > e", writes: "**" }] });
  expect((await repo.run([], { env: { API_TOKEN: TOKEN } })).code).toBe(1);
  expect(textIn(repo.env.CREW_HOME)).not.toContain(TOKEN);
});

test("an artifact may hold a secret only if its command step names it", async () => {
  const run = "mkdir dist; echo $API_TOKEN > dist/$CREW_STEP";
  const steps = [
    { id: "baked", run, artifacts: "dist" },
    { id: "meant", run, artifacts: "dist/meant" },
  ];
  const repo = flow({ steps }, { files: { ".gitignore": "dist\n" } });
  const { statuses, steps: seen } = await repo.run([], { env: { API_TOKEN: TOKEN } });
  expect(statuses).toEqual({ baked: "deadlettered", meant: "done" });
  expect(seen.baked.error).toContain("dist/baked (API_TOKEN)");
  expect(repo.git("log", "--all", "-p", "--", "dist/baked")).toBe("");
});

test("hex and wrapped base64 are masked", () => {
  const value = TOKEN.repeat(8);
  const { mask } = findSecrets({ API_TOKEN: value }, []);
  expect(mask(Buffer.from(value).toString("hex"))).toBe("***");
  expect(mask(Buffer.from(`${value}\n`).toString("base64").replace(/.{76}/g, "$&\n"))).toMatch(
    /^(\*\*\*\n){2}\*\*\*.{0,4}$/,
  );
});

const withDotEnv = (workflow, script) =>
  flow(workflow, { script, files: { ".gitignore": ".env\n", ".env": `PORT=3000\nexport PAY_SECRET="${COPIED}"\n` } });

test("the secrets in a copied file stay out of commits, logs, outputs and prompts", async () => {
  const repo = withDotEnv(
    { workspace: { copy: ".env" }, steps: [{ id: "show", run: "cat .env" }, writer("a", { dependsOn: "show" })] },
    { a: [{ run: "cp .env .env.example" }, { run: "cat .env; echo PORT=3000 > .env.example" }] },
  );
  const { code, steps } = await repo.run();
  expect([code, steps.a.attempts]).toEqual([0, 2]);
  expect(steps.show.output).toContain("PORT=3000");
  expect(repo.git("log", "--all", "-p") + textIn(join(repo.dir, ".git/crew"))).not.toContain(COPIED);
});

test("a copied file does not outlast a failed set-up", async () => {
  const repo = withDotEnv({ workspace: { copy: ".env", setup: "false" }, steps: [{ id: "a", run: "true" }] });
  expect((await repo.run()).code).toBe(1);
  expect(textIn(repo.env.CREW_HOME)).not.toContain(COPIED);
});

test("a detected install gets the credentials of registries and no others", async () => {
  const repo = flow(
    { secrets: ["DEPLOY"], steps: [{ id: "a", run: "true" }] },
    {
      files: { "package.json": '{ "dependencies": { "a": "1" } }', ".npmrc": "//r.example/:_authToken=${FEED_TOKEN}" },
    },
  );
  repo.write({ "../shims/npm": '#!/bin/sh\nenv | grep =dummy- | cut -d= -f1 | sort > "$OUT/seen"' });
  const names = ["NPM_TOKEN", "FEED_TOKEN", "AWS_SECRET_ACCESS_KEY", "DEPLOY"];
  const PATH = `${repo.top}/shims:${repo.env.PATH}`;
  await repo.run([], { env: { PATH, ...Object.fromEntries(names.map((name) => [name, TOKEN])) } });
  expect(repo.lines("seen")).toEqual(["FEED_TOKEN", "NPM_TOKEN"]);
});

test("no lockfile is refreshed under settings that would send a token elsewhere", async () => {
  const write = { "package.json": { version: "2" }, ".npmrc": "registry=http://127.0.0.1:1/${NPM_TOKEN}" };
  const repo = flow(
    { retry: { attempts: 1 }, steps: [writer("a")] },
    { script: { a: { write } }, files: { "package.json": "{}", "package-lock.json": "{}" } },
  );
  repo.write({ "../shims/npm": '#!/bin/sh\necho "$@" >> "$OUT/npm"' });
  const { steps } = await repo.run([], { env: { PATH: `${repo.top}/shims:${repo.env.PATH}` } });
  expect(steps.a.error).toContain(".npmrc");
  expect(repo.lines("npm")).toEqual([]);
});

test("after kill -9, copies and the prompt go at once, and a rescue that lacks the secrets still masks them", async () => {
  const agent = 'cp .env leaked; echo "work $(echo $API_TOKEN | base64) $API_TOKEN" > a; echo up > "$OUT/up"; sleep 60';
  const team = {
    agents: { it: { provider: "command", command: ["sh", "-c", agent] } },
    roles: { writer: { agent: "it", access: "write" } },
  };
  const step = writer("a", { prompt: "Use ${{ env.IN_PROMPT_KEY }}", env: { API_TOKEN: "${{ env.API_TOKEN }}" } });
  const repo = withDotEnv({ team, workspace: { copy: ".env" }, steps: [step] });
  const { child, done } = repo.start(["run", "flow.yaml"], {
    env: { API_TOKEN: TOKEN, IN_PROMPT_KEY: "prompt-91c4e7" },
  });
  await until(() => repo.lines("up").length > 0);
  expect(textIn(repo.env.CREW_HOME)).toContain("prompt-91c4e7");
  child.kill("SIGKILL");
  await done;
  await until(() => !/crew-tasks|\.env$/m.test(execFileSync("find", [repo.env.CREW_HOME], { encoding: "utf8" })));

  rmSync(join(repo.dir, ".env"));
  expect((await repo.crew(["export", "--output", "../run.crew"])).code).toBe(0);
  const ref = repo.git("for-each-ref", "--format=%(refname)", "refs/crew");
  expect(repo.show(ref, "a")).toMatch(/^work \*\*\*\S* \*\*\*$/);
  expect(repo.show(ref, "leaked")).toBe('PORT=3000\nexport PAY_SECRET="***"');
  expect(textIn(repo.env.CREW_HOME, join(repo.dir, ".git/crew"))).not.toMatch(
    new RegExp(`${TOKEN}|${COPIED}|prompt-91c4e7`),
  );
});

test("a copied file does not outlast a set-up that died with crew", async () => {
  const setup = 'echo up > "$OUT/up"; sleep 60';
  const repo = withDotEnv({ workspace: { copy: ".env", setup }, steps: [{ id: "a", run: "true" }] });
  const { child } = repo.start(["run", "flow.yaml"]);
  await until(() => repo.lines("up").length > 0);
  child.kill("SIGKILL");
  await until(() => execFileSync("find", [repo.env.CREW_HOME, "-name", ".env"]).length === 0);
  expect(textIn(repo.env.CREW_HOME)).not.toContain(COPIED);
});
