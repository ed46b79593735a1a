// A real Redis, a bare remote, a clone for the run and one for each worker. Tests and the benchmark share it.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Redis } from "ioredis";
import { CREW, launch, newFolder, removeFolder, sandbox, until } from "../../support/sandbox.mjs";

export const KEY = "a-key-for-the-tests-only";
/** A step that says where it runs, then waits until the test lets it go. */
export const HOLD = `echo "$CREW_STEP $WORKER $$" >> "$BOARD/started"; echo "working on $WORKER"
until [ -e "$BOARD/go-$CREW_STEP" ] || [ -e "$BOARD/go" ]; do sleep 0.2; done`;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `files` maps paths to text, or to objects written as YAML. Call `close` when done. */
export async function cluster(files, { password, tls } = {}) {
  const box = sandbox(newFolder(), ["git", "git-lfs"]);
  const { top, dir, env, git, gitIn, commit } = box;
  const [board, remote] = [join(top, "board"), join(top, "remote.git")];
  mkdirSync(board);
  Object.assign(env, { BOARD: board, CREW_QUEUE_KEY: KEY });
  gitIn(top, "init", "-q", "--bare", "-b", "main", remote);
  gitIn(top, "init", "-q", "-b", "main", dir);
  git("remote", "add", "origin", remote);
  commit(files);
  git("push", "-q", "origin", "main");

  const started = [];
  const owned = (argv, options) => {
    started.push(launch(argv, options));
    return started.at(-1);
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
    server = owned(["redis-server", ...Object.entries(settings).flatMap(([key, value]) => [`--${key}`, `${value}`])]);
    await server.says("Ready to accept connections");
  };
  await startRedis();

  const clients = [];
  const start = (args, { cwd = dir, env: more, wrap = [] } = {}) =>
    owned([...wrap, process.execPath, CREW, ...args], {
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
    ...box,
    ...{ remote, url, start, crew, starts, startRedis },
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
      removeFolder(top);
    },
  };
}
