import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { waitFor } from "../../support/flow.ts";
import { boxed, everyConfinedJob, gated, onEachMachine, USUAL } from "./boxed.ts";

const WHO = ["setup", "agent", "gate"];

async function listen(...where) {
  const server = createServer((client) => client.on("error", () => {}).end("hello")).listen(...where);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server;
}

const CALL = `#!/usr/bin/env node
const to = process.argv[2];
require("net").connect(+to ? { port: +to, host: "127.0.0.1" } : to).on("error", () => console.log("no")).on("data", (text) => console.log(\`\${text}\`));
`;

onEachMachine((machine) => {
  test("what a careless job does outside its workspace does not last", async () => {
    const p = boxed(
      machine,
      ...everyConfinedJob(`
        pwd > "$OUT/$WHO"
        cat ~/notes >> "$OUT/$WHO"
        rm -f .env ~/notes "$TOP/beside" || true
        git config x.y z; git config --global x.y z || true
        rm -rf .git/crew "$CREW_HOME/slots"
        echo "$WHO" > "/tmp/$(basename "$TOP").scratch"; echo "$WHO" > "$TMPDIR/file"
        echo "$WHO" >> ~/.npm/cached`),
    );
    p.commit({ ".gitignore": ".env\n" });
    p.write({ ".env": "mine", "../home/notes": "notes", "../home/.npm/_": "", "../beside": "mine" });
    const run = await p.run();
    expect(run.code, run.said).toBe(0);
    for (const who of WHO) expect(p.left(who)).toBe(`${p.dir}\nnotes`);
    expect([".env", "../home/notes", "../beside"].map(p.read)).toEqual(["mine", "notes", "mine"]);
    expect(p.git("config", "--list")).not.toContain("x.y");
    expect(existsSync(`/tmp/${basename(p.top)}.scratch`)).toBe(false);
    expect(new Set(p.read("../home/.npm/cached").trim().split("\n"))).toEqual(new Set(WHO));
    expect(p.tree(run)).toEqual([".gitignore", "a"]);
    expect(run.doc.confined).toBe(true);
  });

  test("credentials are hidden, bar registries' from set-up and those that `read` names", async () => {
    const files = [".ssh/id", ".aws/credentials", ".codex/auth.json", ".claude.json", ".netrc", ".kube/config"];
    const p = boxed(
      machine,
      ...everyConfinedJob(
        `cd ~; cat ${files.join(" ")} .npmrc "$CREW_HOME/key" "$TOP/linked/key" > "$OUT/$WHO" 2>/dev/null || true; cd - >/dev/null`,
        { sandbox: { read: "~/.kube" } },
      ),
    );
    p.write(Object.fromEntries(files.map((file) => [`../home/${file}`, `${file}\n`])));
    p.write({ "../home/.npmrc": "fund=false\n//x.invalid/:_authToken=abc\n", "../crew-home/key": "k".repeat(32) });
    p.write({ "../linked/key": "linked\n" });
    symlinkSync(join(p.top, "linked"), join(p.home, ".gnupg"));
    const run = await p.run();
    expect(run.code, run.said).toBe(0);
    expect(p.left("setup")).toBe(".netrc\n.kube/config\nfund=false\n//x.invalid/:_authToken=abc");
    for (const who of ["agent", "gate"]) expect(p.left(who)).toBe(".kube/config\nfund=false");
  });

  test("a database's socket answers, and an SSH agent's only to who is given it", async () => {
    const p = boxed(machine, ...everyConfinedJob(`for s in .s.PGSQL.5432 keys; do call ~/$s; done > "$OUT/$WHO"`));
    p.write({ "../bin/call": CALL });
    p.env.SSH_AUTH_SOCK = join(p.home, "keys");
    for (const name of [".s.PGSQL.5432", "keys"]) await listen(join(p.home, name));
    const run = await p.run();
    expect(run.code, run.said).toBe(0);
    expect(WHO.map(p.left)).toEqual(["hello\nhello", "hello\nno", "hello\nno"]);
  });

  test("a command step keeps its reach, but not to the checkout, the records or other workspaces", async () => {
    const run = `pwd; echo kept > ~/made; cat ~/.ssh/id; rm -f .env; ls .git | grep -c crew || true
      find "$CREW_HOME/checkouts" -path "*/w/*/README.md" | wc -l`;
    const steps = [
      { id: "other", run: `touch "$OUT/there"; ${waitFor("done")}` },
      { id: "a", run: `${waitFor("there")}; ${run}; touch "$OUT/done"` },
    ];
    const p = boxed(machine, { steps, maxConcurrency: 2 }, { files: { "README.md": "", ".gitignore": ".env" } });
    p.write({ ".env": "mine", "../home/.ssh/id": "key\n" });
    const result = await p.run();
    expect(result.steps.a.output, result.said).toBe(`${p.dir}\nkey\n0\n1`);
    expect([p.read(".env"), p.read("../home/made")]).toEqual(["mine", "kept\n"]);
    expect(result.doc.confined).toBeUndefined();
  });
});

test("a gate's `write` lasts, and a refused write names that setting", async () => {
  const machine = { ...USUAL, overlays: false };
  const run = "mkdir -p ~/reports; echo x > ~/reports/x";
  const refused = await boxed(machine, gated(run)).run();
  expect(refused.said).toContain("workspace.sandbox.write");
  const p = boxed(machine, gated({ run, sandbox: { write: "~/reports" } }));
  expect((await p.run()).code).toBe(0);
  expect(readdirSync(join(p.home, "reports"))).toEqual(["x"]);
});

test("a hidden credential's failure names `read`", async () => {
  const p = boxed(USUAL, gated("cat ~/.aws/config"));
  p.write({ "../home/.aws/config": "" });
  expect((await p.run()).said).toContain("hides ~/.aws: list it in `workspace.sandbox.read`");
});

test("gates with `network: false` hold one port side by side, and reach no other", async () => {
  const { port } = (await listen(0, "127.0.0.1")).address();
  const hold = `require("net").createServer().listen(${port}, "127.0.0.1", () => fs.writeFileSync(process.argv[1], ""))`;
  const gate = (name, other) => `call ${port} > "$OUT/called-${name}"; node -e '${hold}' "$OUT/${name}" &
    ${waitFor(name)}; ${waitFor(other)}`;
  const p = boxed(USUAL, {
    workspace: { sandbox: { network: false } },
    maxConcurrency: 4,
    gates: {
      x: gate("x", "y"),
      y: gate("y", "x"),
      open: { run: `call ${port} > "$OUT/open"`, sandbox: { network: true } },
    },
    steps: ["x", "y", "open"].map((id) => ({ id, run: `call ${port} > ${id}`, writes: id, gates: id })),
  });
  p.write({ "../bin/call": CALL });
  const run = await p.run();
  expect(run.code, run.said).toBe(0);
  expect([...["called-x", "called-y", "open"].map(p.left), p.show(run, "x")]).toEqual(["no", "no", "hello", "hello"]);
});

test("a container engine is hidden, or else given paths that lead to the workspace", async () => {
  const outcomes = [];
  for (const script of ["echo", "docker run"]) {
    const p = boxed(USUAL, gated(`call ~/engine > "$OUT/called"; pwd > "$OUT/folder"`), { files: { "t.sh": script } });
    p.write({ "../bin/call": CALL });
    p.env.DOCKER_HOST = `unix://${p.home}/engine`;
    await listen(join(p.home, "engine"));
    const run = await p.run();
    expect(run.code, run.said).toBe(0);
    outcomes.push([p.left("called"), p.left("folder").startsWith(p.env.CREW_HOME)]);
  }
  expect(outcomes).toEqual([
    ["no", false],
    ["hello", true],
  ]);
});

test("a path in the checkout is refused, and nothing is made there", async () => {
  const p = boxed(USUAL, gated("true", { workspace: { sandbox: { write: "data" } } }));
  const run = await p.run();
  expect(run.code).not.toBe(0);
  expect(run.said).toContain("inside your checkout");
  expect(existsSync(join(p.dir, "data"))).toBe(false);
});

test("a cache that the project's tool lacks is made, and no other", async () => {
  const p = boxed(USUAL, ...everyConfinedJob("echo >> ~/go/pkg/fetched"));
  p.commit({ "service/go.mod": "" });
  const run = await p.run();
  expect(run.code, run.said).toBe(0);
  expect([readdirSync(p.home).sort(), readdirSync(join(p.home, "go/pkg"))]).toEqual([[".cache", "go"], ["fetched"]]);
});
