// A real Redis, a bare remote, a clone for the run and one for each worker. Tests and the benchmark share it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { stringify } from "yaml";

export const ROOT = resolve(import.meta.dirname, "../..");
export const KEY = "a-key-for-the-tests-only";
/** A step that says where it runs, then waits until the test lets it go. */
export const HOLD = `echo "$CREW_STEP $WORKER $$" >> "$BOARD/started"; echo "working on $WORKER"
until [ -e "$BOARD/go-$CREW_STEP" ] || [ -e "$BOARD/go" ]; do sleep 0.2; done`;
/** All that is on PATH, so that no installed agent CLI can be found. */
const TOOLS = "sh git git-lfs basename cat env grep mkdir sed seq sleep uname wc".split(" ");

export async function until(look, what = String(look)) {
  for (const end = Date.now() + 90_000; Date.now() < end; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`waited in vain for ${what}`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `files` maps paths to text, or to objects written as YAML. Call `close` when done. */
export async function cluster(files, { password, tls } = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "crew-workers-")));
  const [bin, board, remote, dir] = ["bin", "board", "remote.git", "repo"].map((name) => join(top, name));
  for (const folder of [bin, board]) mkdirSync(folder);
  symlinkSync(process.execPath, join(bin, "node"));
  for (const tool of TOOLS) {
    const found = process.env.PATH.split(":").find((folder) => existsSync(join(folder, tool)));
    if (found) symlinkSync(join(found, tool), join(bin, tool));
  }
  const env = { PATH: bin, HOME: top, BOARD: board, GIT_CONFIG_NOSYSTEM: "1", LANG: "C.UTF-8", CREW_QUEUE_KEY: KEY };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const gitIn = (cwd, ...args) =>
    execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const git = (...args) => gitIn(dir, ...args);
  const write = (more, folder = dir) => {
    for (const [path, content] of Object.entries(more)) {
      const text = typeof content === "string" ? content : stringify(content);
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    }
  };
  const commit = (more) => {
    write(more);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", "Change");
  };
  gitIn(top, "init", "-q", "--bare", "-b", "main", remote);
  gitIn(top, "init", "-q", "-b", "main", dir);
  git("remote", "add", "origin", remote);
  commit(files);
  git("push", "-q", "origin", "main");

  const started = [];
  /** `done` gives { code, stdout, stderr, json }, and `says` waits for a text on either stream. */
  const launch = ([program, ...args], options) => {
    const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        seen[name] += text;
      });
    }
    let ended = false;
    const done = once(child, "close").then(([code]) => {
      ended = true;
      return { code, ...seen, json: seen.stdout.startsWith("{") ? JSON.parse(seen.stdout) : undefined };
    });
    const says = (text) =>
      until(() => {
        const said = (seen.stdout + seen.stderr).includes(text);
        if (ended && !said) throw new Error(`it ended without saying "${text}":\n${seen.stdout}${seen.stderr}`);
        return said;
      }, `"${text}"`);
    const kill = (signal = "SIGKILL") => {
      child.kill(signal);
      return done;
    };
    started.push({ kill });
    return { child, seen, done, says, kill };
  };

  const port = await freePort();
  const url = `redis${tls ? "s" : ""}://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`;
  const settings = { bind: "127.0.0.1", port, save: "", dir: top, ...(password && { requirepass: password }) };
  if (tls) {
    const [key, certificate] = [join(top, "key.pem"), join(top, "certificate.pem")];
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, "-keyout", key, "-out", certificate];
    execFileSync("openssl", request, { stdio: "pipe" });
    Object.assign(settings, { port: 0, "tls-port": port, "tls-key-file": key, "tls-cert-file": certificate });
    settings["tls-auth-clients"] = "no";
    env.NODE_EXTRA_CA_CERTS = certificate;
  }
  let server;
  const startRedis = async () => {
    server = launch(["redis-server", ...Object.entries(settings).flatMap(([key, value]) => [`--${key}`, `${value}`])]);
    await server.says("Ready to accept connections");
  };
  await startRedis();

  const clients = [];
  const start = (args, { cwd = dir, env: more, wrap = [] } = {}) =>
    launch([...wrap, process.execPath, join(ROOT, "dist/crew.cjs"), ...args], {
      cwd,
      env: { ...env, CREW_HOME: `${cwd}.home`, ...more },
    });
  const crew = (args, options) => start(args, options).done;
  const starts = () =>
    (existsSync(join(board, "started")) ? readFileSync(join(board, "started"), "utf8").split("\n") : [])
      .filter(Boolean)
      .map((line) => line.split(" "))
      .map(([step, worker, pid]) => ({ step, worker, pid: Number(pid) }));

  return {
    ...{ top, dir, remote, url, env, git, gitIn, write, commit, launch, start, crew, starts, startRedis },
    redisPid: () => server.child.pid,
    stopRedis: () => server.kill(),
    /** Starts the workflow in w.yaml on the queue. */
    run: (args = [], options = {}) => start(["run", "w.yaml", "--queue", url, "--json", ...args], options),
    status: async () => (await crew(["status", "--json"])).json,
    /** Resolves once it is ready. A worker of the same name as an earlier one gets the same clone. */
    async worker(name, { concurrency = 1, env: more, args = [], cwd = join(top, name) } = {}) {
      if (!existsSync(cwd)) gitIn(top, "clone", "-q", `file://${remote}`, cwd);
      const flags = ["--queue", url, "--name", name, "--concurrency", `${concurrency}`, ...args];
      const worker = start(["worker", ...flags], { cwd, env: { WORKER: name, ...more } });
      await worker.says("is ready");
      return { ...worker, dir: cwd };
    },
    /** Waits until steps that use HOLD have started `count` times in all. */
    started: (count) => until(() => starts().length >= count && starts(), `${count} starts`),
    release: (step) => writeFileSync(join(board, step ? `go-${step}` : "go"), ""),
    remoteRefs: () => gitIn(remote, "for-each-ref", "--format=%(refname)").split("\n"),
    client() {
      const client = new Redis(url).on("error", () => {});
      clients.push(client);
      return client;
    },
    async close() {
      for (const client of clients) client.disconnect();
      await Promise.all(started.map(({ kill }) => kill()));
      rmSync(top, { recursive: true, force: true, maxRetries: 10, retryDelay: 200 });
    },
  };
}
