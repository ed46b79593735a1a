// A secret that is refused is in no object of the user's repository, reachable or not.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { secretsInFile } from "../../src/secrets/in-files.ts";
import { flow } from "../support/flow.ts";
import { until } from "../support/rig.ts";
import { addSubmodule } from "../support/submodule.ts";

const TOKEN = "dummy-7f3a/9c1e5b";
const env = { API_TOKEN: TOKEN };
const objects = (repo, cwd = repo.dir) =>
  execFileSync("git", ["cat-file", "--batch-all-objects", "--batch"], {
    cwd,
    env: repo.env,
    encoding: "latin1",
    maxBuffer: 2 ** 26,
  });
const everything = (repo) =>
  objects(repo) +
  repo.git("for-each-ref") +
  execFileSync("sh", ["-c", "find .git/crew -type f -exec cat {} +"], { cwd: repo.dir });

test("not from a file, a name, a link, an artifact, an ignored file, the stash or a branch", async () => {
  const refused = {
    file: "echo work $API_TOKEN > file",
    name: 'mkdir -p "$(dirname "n-$API_TOKEN")"; echo work > "n-$API_TOKEN.txt"; echo other > "n-***.txt"',
    link: "ln -s $API_TOKEN link",
    wide: "printf %s $API_TOKEN | iconv -t UTF-16 > wide",
    large: "head -c 16777210 /dev/zero > large; echo $API_TOKEN >> large",
    merged: "echo $API_TOKEN >> settings",
  };
  const aside = `echo ok > ok; echo $API_TOKEN > a; git stash -q -m "$API_TOKEN" -- a; mkdir lib; echo "x = '$API_TOKEN'" > lib/x.py
    git checkout -qb "b-$API_TOKEN"; echo "$API_TOKEN" > b; git add b; git commit -qm "$API_TOKEN"; git checkout -q HEAD^`;
  const steps = [
    ...Object.entries({ ...refused, aside }).map(([id, run]) => ({ id, run, writes: "**" })),
    { id: "artifact", run: "mkdir dist; echo $API_TOKEN > dist/a", artifacts: "dist" },
  ];
  const files = {
    a: "",
    settings: "1\n2\n3\n",
    ".gitignore": "dist\nlib\n",
    ".gitattributes": "wide working-tree-encoding=UTF-16\n",
  };
  const workspace = { setup: 'printf "$API_TOKEN\\n2\\n3\\n" > settings' };
  const repo = flow({ workspace, steps }, { files });
  const result = await repo.run([], { env });
  expect(result.statuses.aside).toBe("done");
  for (const id of [...Object.keys(refused), "artifact"]) expect(result.steps[id].error, id).toContain("(API_TOKEN)");
  expect(/7f3a|9c1e5b/.exec(everything(repo) + result.stderr)?.index).toBeUndefined();
  const { file, name, merged } = result.steps;
  expect([repo.show(file.ref, "file"), repo.show(merged.ref, "settings")]).toEqual(["work ***", "1\n2\n3\n***"]);
  expect([repo.show(name.ref, "n-***.txt"), repo.show(name.ref, "n-***.txt~")]).toEqual(["other", "work"]);
  expect(repo.git("for-each-ref", "refs/crew/*/*-aside.*").split("\n")).toHaveLength(3);
});

test("not after a rescue by a process that lacks the variable", async () => {
  const run = `echo $API_TOKEN > a; git stash -q; echo $API_TOKEN > b; mkdir -p $API_TOKEN; echo work > $API_TOKEN/c; echo up > "$OUT/up"; sleep 60`;
  const repo = flow({ steps: [{ id: "a", run, writes: "**" }] }, { files: { a: "" } });
  const { child, done } = repo.start(["run", "flow.yaml"], { env });
  await until(() => repo.lines("up").length > 0);
  child.kill("SIGKILL");
  await done;
  expect((await repo.crew(["export", "--output", "../run.crew"])).code).toBe(0);
  const [attempt, stash] = repo.git("for-each-ref", "--format=%(refname)", "refs/crew").split("\n");
  expect([repo.show(attempt, "b"), repo.show(attempt, "***/c"), repo.show(stash, "a")]).toEqual(["***", "work", "***"]);
  expect(everything(repo)).not.toMatch(/7f3a|9c1e5b/);
});

test("not in a submodule, from its files, the history that a step made in it, or uncommitted work", async () => {
  const commit = "git add -A; git commit -qm step";
  const steps = [
    { id: "file", run: `cd sub; echo $API_TOKEN > f; ${commit}`, writes: "**" },
    { id: "history", run: `cd sub; echo $API_TOKEN > g; ${commit}; echo clean > g; ${commit}`, writes: "**" },
  ];
  const repo = flow({ steps });
  addSubmodule(repo, { f: "base\n" });
  repo.write({ "sub/f": "edited\n", "sub/note": TOKEN });
  const result = await repo.run(["--include-dirty"], { env });
  expect(result.statuses).toEqual({ file: "deadlettered", history: "done" });
  expect(result.steps.file.error).toContain("sub/f (API_TOKEN)");
  expect(repo.git("-C", "sub", "show", `${repo.git("rev-parse", `${result.doc.branch}:sub`)}:g`)).toBe("clean");
  expect(objects(repo, `${repo.dir}/sub`) + everything(repo)).not.toContain(TOKEN);
});

test("a filter neither hides a new secret nor makes one of a value that the file held", async () => {
  const steps = [
    { id: "fresh", run: "echo $API_TOKEN > new.rot", writes: "*.rot" },
    { id: "held", run: "echo more >> old.rot", writes: "*.rot" },
  ];
  const repo = flow({ steps }, { files: { ".gitattributes": "*.rot filter=rot\n" } });
  for (const way of ["clean", "smudge"]) repo.git("config", `filter.rot.${way}`, "tr a-z n-za-m");
  repo.commit({ "old.rot": `${TOKEN}\n` });
  expect((await repo.run([], { env })).statuses).toEqual({ fresh: "deadlettered", held: "done" });
});

test("--include-dirty leaves out credentials and names them, and workspace.copy still brings them", async () => {
  const repo = flow(
    { workspace: { copy: ".env" }, steps: [{ id: "a", run: "grep -c battery .env" }] },
    { files: { tracked: "base\n", edited: "base\n", ".gitignore": "hidden\n" } },
  );
  const withheld = {
    ".env.local": "DB_PASSWORD=local-9c1e5b-77\n",
    "config/credentials.json": '{ "token": "json-9c1e5b-77" }',
    ".npmrc": "//r.example/:_authToken=npm-9c1e5b-77\n",
    "deploy/key": `-----BEGIN PRIVATE KEY-----\n${"9c1e5b".repeat(10)}\n-----END PRIVATE KEY-----\n`,
    "repeats.js": "connect('local-9c1e5b-77')",
    "known.txt": TOKEN,
    tracked: `base\n${TOKEN}\n`,
  };
  const brought = {
    ".env.example": "DB_PASSWORD=\n",
    "sub/.npmrc": "save-exact=true\n",
    "token.js": "token = readToken();",
  };
  repo.write({ ...withheld, ...brought, edited: "edited\n", ".env": "PASSWORD=horse battery 9c1e5b\n", [TOKEN]: "" });
  repo.write({ "hidden/.env": "A=1\n" });
  repo.git("add", "-f", "hidden/.env");
  const status = repo.git("status", "--porcelain");
  const { code, doc, stderr } = await repo.run(["--include-dirty"], { env });
  expect(code).toBe(0);
  expect(repo.tree(doc.branch)).toEqual([".env.example", ".gitignore", "edited", "sub/.npmrc", "token.js", "tracked"]);
  expect([repo.show(doc.branch, "tracked"), repo.show(doc.branch, "edited")]).toEqual(["base", "edited"]);
  for (const text of [...Object.keys(withheld), "hidden/.env", "workspace.copy"]) expect(stderr).toContain(text);
  expect(everything(repo) + stderr).not.toContain("9c1e5b");
  expect(repo.git("status", "--porcelain")).toBe(status);
});

test.each([
  ["DB_PASSWORD=correct horse battery9", "correct horse battery9"],
  ["B_SECRET=$2b$10$N9qo8uLOickgx2ZMRZoMye", "$2b$10$N9qo8uLOickgx2ZMRZoMye"],
  ["Q_SECRET='$9fQ2xLp71mZ'", "$9fQ2xLp71mZ"],
  ["C_PASSWORD=ab'cdEFGH1234xyz", "ab'cdEFGH1234xyz"],
  ['C_PASSWORD="ab\\"cd EFGH1234"', 'ab"cd EFGH1234'],
  ["A_TOKEN=my pass#word 12 # why", "my pass#word 12"],
  ['A_TOKEN="has # inside 1" # why', "has # inside 1"],
  ["\ufeffexport A_TOKEN = two words 12\r\nB=1\r\n", "two words 12"],
  ['A_KEY="line one 1\nline two 2"', "line one 1\nline two 2"],
  ['A_KEY="line one 1\\nline two 2"', "line one 1\nline two 2"],
  ['A_KEY=`it\'s "both" 12`', 'it\'s "both" 12'],
  ["A_KEY=replaced one 1\nA_KEY=later one 2", "replaced one 1"],
  ["# A_KEY=retired one 1", "retired one 1"],
  ["//r.example/:_authToken=npm_abc123def", "npm_abc123def"],
  ['{"a": 1, "client_secret": "json value 12"}', "json value 12"],
  ["db:\n  password: yaml value 12\n", "yaml value 12"],
])("a copied file with %j holds a secret", (text, value) => {
  expect(secretsInFile(".env", text).map(([, found]) => found)).toContain(value);
});

test("references, plain words and other settings are no secrets", () => {
  const text =
    "A_TOKEN=${OTHER_TOKEN}\nB_TOKEN=$OTHER_TOKEN\nC_TOKEN=$(cat some/file)\nD_PASSWORD=postgres\nTITLE=A long title 1";
  expect(secretsInFile(".env", text)).toEqual([]);
});
